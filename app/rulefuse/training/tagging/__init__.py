"""Teaches a network to find entities, beside the intents that it learns."""
