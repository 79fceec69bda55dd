"""The Messenger Platform's API, which Messenger and Instagram both speak."""
