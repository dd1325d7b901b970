"""Replies that give no value, whatever was asked: "no thanks", "why?", "I don't know".

Few bots have examples of them, and to a tagger any lone word after a question looks like its answer.
"""

from collections.abc import Sequence
from functools import cache

from rulefuse.text import Token
from rulefuse.text.accents import unaccented
from rulefuse.text.languages import CODES, Phrase, code_of, language

_MOST_WORDS = 10


def typed_in(tag: str) -> list[str]:
    """A project's language, and English, which is typed at every bot."""
    return [code for code in CODES if code in (code_of(tag), "en")]


@cache
def non_answers(tag: str) -> tuple[Phrase, ...]:
    found: list[Phrase] = []
    for known in map(language, typed_in(tag)):
        found += known.non_answers + known.set_phrases["yes"]
        # "Great" and "fine" answer how something was.
        found += [phrase for kind, phrases in known.small_talk.items() if kind != "yes" for phrase in phrases]
    return tuple(dict.fromkeys(found))


def is_non_answer(tokens: Sequence[Token], tag: str) -> bool:
    """Is the message one of them, or several in a row?"""
    if len(tokens) > _MOST_WORDS:
        return False
    known, plain, ends = _unaccented(tag), tuple(unaccented(token.word) for token in tokens), [0]
    for last in range(1, len(plain) + 1):
        if any(plain[first:last] in known for first in ends):
            ends.append(last)
    return ends[-1] == len(plain)


@cache
def _unaccented(tag: str) -> frozenset[Phrase]:
    return frozenset(tuple(map(unaccented, phrase)) for phrase in non_answers(tag))
