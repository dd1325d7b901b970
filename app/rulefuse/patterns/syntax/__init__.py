"""Rule files and patterns as text: read, checked and edited."""
