"""The plain values that pass between the layers, and their one validation."""
