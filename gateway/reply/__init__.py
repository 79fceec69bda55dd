"""The one reply engine: from an agent's events to messages, within each platform's limits."""
