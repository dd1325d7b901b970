"""Compile and training workflows. The only importer of DBOS."""
