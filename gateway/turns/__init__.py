"""From a stored event to a finished reply."""
