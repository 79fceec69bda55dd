"""What an operator sees and does: probes, metrics, dead letters, pruning and erasure."""
