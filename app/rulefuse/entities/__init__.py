"""Entities: where they come from, and the one place that merges them."""
