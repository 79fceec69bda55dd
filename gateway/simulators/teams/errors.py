import math

from aiohttp import web

from gateway.simulators.simulator import Refusal


def error_response(status: int, code: str, message: str, wait: float = 0) -> web.Response:
    headers = {"Retry-After": str(math.ceil(wait))} if wait else None
    body = {"error": {"code": code, "message": message}}
    return web.json_response(body, status=status, headers=headers)


def refusal(status: int, code: str, message: str, wait: float = 0) -> Refusal:
    return Refusal(f"{code}: {message}", error_response(status, code, message, wait))


def bad_request(message: str) -> Refusal:
    return refusal(400, "BadRequest", message)
