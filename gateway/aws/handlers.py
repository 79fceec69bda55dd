"""The handlers to name in a Lambda function's configuration, as `gateway.aws.handlers.ingress`."""

from typing import Any

from gateway.aws.function import Context, Event, Function
from gateway.environment import read_environment
from gateway.logs import configure_logging

_started: list[Function] = []


def ingress(event: Event, context: Context) -> dict[str, Any]:
    """For an HTTP API, a REST API or a function URL: webhooks, probes and the API."""
    return _function(context).ingress(event, context)


def socket(event: Event, context: Context) -> dict[str, Any]:
    """For a WebSocket API's $connect, $disconnect and $default routes."""
    return _function(context).socket(event)


def worker(event: Event, context: Context) -> dict[str, Any]:
    """For the SQS trigger, with ReportBatchItemFailures on."""
    return _function(context).worker(event, context)


def tick(event: Event, context: Context) -> None:
    """For a schedule of once a minute: timers, lost announcements, renewals and pruning."""
    _function(context).tick(context)


def _function(context: Context) -> Function:
    if not _started:
        configure_logging()
        _started.append(function := Function(read_environment(), context))
        configure_logging(function.settings.log_level, function.settings.log_format)
    return _started[0]
