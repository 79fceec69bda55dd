"""From nothing to a first reply: `init`, `doctor`, manifests, tunnels and webhook registration."""
