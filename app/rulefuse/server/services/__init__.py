"""What the server does with a project: edits, imports, training and snapshots."""
