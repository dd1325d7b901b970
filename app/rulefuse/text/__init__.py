"""The one tokenizer, for messages, rule words and list entries."""
