"""Real gateway processes, killed at random under traffic, and judged by the simulators' chats."""
