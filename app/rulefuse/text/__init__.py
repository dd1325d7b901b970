"""The one tokenizer, for messages, rule words and list entries."""

from rulefuse.text.tokenizer import TOKENIZER_VERSION, Token, tokenize

__all__ = ["TOKENIZER_VERSION", "Token", "tokenize"]
