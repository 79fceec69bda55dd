"""threadline.toml: several accounts and agents, and the routes between them."""
