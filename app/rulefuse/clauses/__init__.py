"""Cuts a message into clauses, and tells which of them ask for an intent. It needs no model."""
