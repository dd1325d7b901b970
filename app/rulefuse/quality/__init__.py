"""How good a bot is, and what would make it better."""
