"""How each kind of agent asks, and how it must be answered. No payload suits them all."""
