"""Agents that run inside this process. A framework is imported only to run an agent of its own."""

from runtime.local.loading import LoadError, load_object
from runtime.local.recognising import local_runner

__all__ = ["LoadError", "load_object", "local_runner"]
