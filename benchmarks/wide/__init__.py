"""Every path on small and ten-times-larger inputs: `python -m benchmarks.wide`."""
