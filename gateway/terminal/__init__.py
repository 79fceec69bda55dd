"""`threadline chat`: a conversation with the configured agents, in the terminal."""
