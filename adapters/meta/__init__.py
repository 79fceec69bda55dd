"""What WhatsApp, Messenger and Instagram share: signed webhooks and the Graph API."""
