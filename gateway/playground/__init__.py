"""`threadline demo`: the real gateway between simulated platforms and an agent, on loopback."""
