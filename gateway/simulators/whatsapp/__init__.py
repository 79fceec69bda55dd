"""A business number on the WhatsApp Cloud API."""

from gateway.simulators.whatsapp.simulator import WhatsAppSimulator

__all__ = ["WhatsAppSimulator"]
