"""Microsoft Teams: its connector API, its identity service and its clients."""

from gateway.simulators.teams.simulator import TeamsSimulator

__all__ = ["TeamsSimulator"]
