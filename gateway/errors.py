"""Errors that the operator can put right."""


class OperatorError(Exception):
    """Its text names the cause and the fix, so a command prints it without a traceback."""


class ConfigError(OperatorError):
    """One line for each thing to fix. It quotes no value, since values can be secrets."""
