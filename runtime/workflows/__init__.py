"""Workflows: ordered steps, run by a `Runner` like any other agent."""
