"""The `rulefuse` command."""
