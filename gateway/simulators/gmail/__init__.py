from gateway.simulators.gmail.simulator import GmailSimulator

__all__ = ["GmailSimulator"]
