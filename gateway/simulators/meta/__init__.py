"""What the simulators of WhatsApp, Messenger and Instagram share."""
