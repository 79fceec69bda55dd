"""A stand-in for Telegram's Bot API."""

from gateway.simulators.telegram.simulator import TelegramSimulator

__all__ = ["TelegramSimulator"]
