"""The contract between the gateway and a platform. Import each name from its own module."""
