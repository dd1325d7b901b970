"""Relation Based Patterns: models of token sequences. The serving half has no torch."""
