"""The guard that keeps tests out of training."""

from collections.abc import Sequence
from functools import partial

from rulefuse.data.example import Example
from rulefuse.text import tokenize


def words_of(text: str, language: str) -> tuple[str, ...]:
    return tuple(token.word for token in tokenize(text, language))


def without_tests(
    examples: Sequence[Example], messages: Sequence[str], language: str
) -> tuple[Sequence[Example], Sequence[str]]:
    """A test's words stay out even where they also stand as a message or as an ordinary example."""
    words = partial(words_of, language=language)
    tests = {words(example.text) for example in examples if example.test}
    if not tests:
        return examples, messages
    return [e for e in examples if words(e.text) not in tests], [m for m in messages if words(m) not in tests]
