"""Compiled rules and word lists at run time."""
