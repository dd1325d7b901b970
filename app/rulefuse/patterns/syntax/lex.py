"""Cuts a pattern into pieces, and writes text back as a pattern."""

import unicodedata
from typing import NamedTuple

import regex

from rulefuse import limits
from rulefuse.text.tokenizer import UNSPACED

NAME = r"\w+(?:-\w+)*"
_QUOTES = '"“”„'
_SYNTAX = rf"\s{_QUOTES}/@()|?*+{{}}\[\]\\^$"
_PIECE = regex.compile(
    rf"""(?P<text>[^{_SYNTAX}!.\#](?:[^{_SYNTAX}]++|(?<=\w)(?<!{UNSPACED})[/@](?=[a-zA-Z0-9]))*+)
    | (?P<quote>[{_QUOTES}][^{_QUOTES}]*+[{_QUOTES}])
    | (?P<slashes>/(?:\\.|\[(?:\\.|[^\]\[\\])*+\]|[^/\\])++/)
    | (?P<name>@{NAME}) | (?P<capture>\(\?<{NAME}>) | (?P<flags>\(\?) | (?P<open>\() | (?P<close>\))
    | (?P<repeat>[?*+]|\{{\ *(?:[0-9]{{1,9}}\ *(?:,\ *[0-9]{{0,9}}\ *)?|,\ *[0-9]{{1,9}}\ *)\}})
    | (?P<bar>\|) | (?P<start>\^) | (?P<end>\$) | (?P<not>!) | (?P<any>\.)
    | (?P<stray>/.*|\\\w?|\[[^\]\[]*+\]|\S)""",
    regex.VERBOSE | regex.V1,
)
# An intent's name may hold any character, so it is quoted as JSON does.
_PIECE_OF_INTENTS = regex.compile(rf'(?P<quote>"(?:[^"\\]|\\.)*+") | {_PIECE.pattern}', _PIECE.flags)
_is_name = regex.compile(NAME).fullmatch
_is_bare = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}' ]*").fullmatch
# A hyphen beside one of these is no word, and must not become one by standing free.
_separators = regex.compile(rf"(?:\s|-?(?!\s)[{_QUOTES}\\\p{{Cc}}\p{{Cs}}]-?)+")


class Piece(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def lex(pattern: str, of_intents: bool = False) -> list[Piece]:
    found = (_PIECE_OF_INTENTS if of_intents else _PIECE).finditer(pattern)
    return [Piece(m.lastgroup or "", m[0], m.start(), m.end()) for m in found]


def names_in(pattern: str) -> list[str]:
    """The definitions and lists that a pattern refers to."""
    if "@" not in pattern:
        return []
    return list(
        dict.fromkeys(plain_name(m[0][1:]) for m in _PIECE.finditer(pattern) if m.lastgroup == "name")
    )


def plain_name(name: str) -> str:
    """Editors and file systems differ in how they store an accent."""
    return unicodedata.normalize("NFC", name)


def is_name(name: str) -> bool:
    """May this follow `@`, or name a capture?"""
    return len(name) <= limits.NAME_CHARS and _is_name(name) is not None


def quote(text: str) -> str:
    """Pattern text that matches exactly the words of `text`."""
    # Quotes and backslashes only separate words, so they need no escape.
    plain = _separators.sub(" ", text).strip()
    return plain if _is_bare(plain) else f'"{plain}"'
