"""Webex Messaging, as a bot meets it."""

from gateway.simulators.webex.simulator import WebexSimulator

__all__ = ["WebexSimulator"]
