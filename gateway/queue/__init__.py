"""Hand stored jobs to workers: one at a time and in order within each lane."""
