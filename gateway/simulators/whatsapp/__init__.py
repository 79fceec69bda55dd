"""A business number on the WhatsApp Cloud API."""

from gateway.simulators.whatsapp.simulator import WhatsappSimulator

__all__ = ["WhatsappSimulator"]
