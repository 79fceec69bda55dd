"""Run an agent: typed requests, services, sessions, hooks and runners."""
