"""Other tools' files, and their entities and templates as our rules."""
