"""A Slack workspace with one app in it."""

from gateway.simulators.slack.simulator import SlackSimulator

__all__ = ["SlackSimulator"]
