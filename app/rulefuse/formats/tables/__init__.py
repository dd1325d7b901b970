"""Rows of texts and intents: CSV, spreadsheets and JSON records."""
