"""Errors in Google's shape."""

from aiohttp import web

from gateway.simulators.simulator import Refusal


def error(status: int, reason: str, message: str) -> web.Response:
    errors = [{"domain": "global", "reason": reason, "message": message}]
    body = {"error": {"code": status, "message": message, "errors": errors}}
    return web.json_response(body, status=status)


def refusal(status: int, reason: str, message: str) -> Refusal:
    return Refusal(message, error(status, reason, message))


def invalid(message: str) -> Refusal:
    return refusal(400, "invalidArgument", message)


def not_found() -> web.Response:
    """No broken rule: mail is deleted and cursors expire whatever a client does."""
    return error(404, "notFound", "Requested entity was not found.")
