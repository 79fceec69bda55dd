"""Present a paused agent's questions in a chat, and take the answers."""
