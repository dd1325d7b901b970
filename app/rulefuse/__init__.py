"""Rulefuse: intent classification from word-level rules and a neural model."""
