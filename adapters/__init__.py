"""Translate between each platform and the gateway. `adapters.contract` is the whole interface."""
