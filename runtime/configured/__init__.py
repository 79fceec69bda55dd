"""Agents made from settings alone. Only `runner` and `tools` need Pydantic AI."""
