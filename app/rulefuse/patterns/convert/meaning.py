"""Refuses regexes whose point is something that rules cannot see: punctuation, or capital letters."""

from math import inf
from typing import NamedTuple

from rulefuse.errors import InvalidInput
from rulefuse.patterns.convert.tree import (
    ANY_WORD,
    Alt,
    Capture,
    Chars,
    Node,
    Repeat,
    Seq,
    Sign,
    Word,
    options,
    walk,
)


def check_case(tree: Node) -> None:
    r"""`[A-Z]{3}` would match any word of three letters. `[A-Z]{2}\d{6}` loses little."""
    for option in options(tree):
        capitals = [node for node in walk(option) if isinstance(node, Chars) and _is_capitals(node)]
        if capitals and not _needs_more_than_letters(option):
            raise InvalidInput(
                f"Rules ignore case, so {capitals[0].source} would match small letters too, and this regex "
                "would match ordinary words. Use a word list, or start it with (?i) if that is what you want."
            )


def _is_capitals(chars: Chars) -> bool:
    return sum(map(str.isupper, chars.members)) > 1 and not any(map(str.islower, chars.members))


def _needs_more_than_letters(node: Node) -> bool:
    match node:
        case Chars(_, members):
            is_letter_class = sum(map(str.isalpha, members)) > 2
            return not is_letter_class and " " not in members
        case Seq(parts):
            return any(map(_needs_more_than_letters, parts))
        case Alt(parts):
            return all(map(_needs_more_than_letters, parts))
        case Repeat(body, least):
            return least > 0 and _needs_more_than_letters(body)
        case Capture(_, body):
            return _needs_more_than_letters(body)
    return False


class _Least(NamedTuple):
    """The least evidence that a match needs: of any match, and of one that needed punctuation."""

    plain: float
    punctuated: float = inf


def check_punctuation(words: Node) -> None:
    r"""`how are you\?` and `^hi!$` survive the loss of their punctuation; `\w+\?` and `no\.` do not."""
    if _evidence(words).punctuated < 2:
        raise InvalidInput(
            "This regex depends on punctuation, which rules do not see: without it, it would match far more. "
            "Leave the punctuation out, or make it optional, if that is what you want."
        )


def _evidence(node: Node) -> _Least:
    match node:
        case Sign.PUNCTUATION:
            return _Least(0, 0)
        case Sign():
            return _Least(0.5)
        case Word():
            return _Least(0 if node == ANY_WORD else 1)
        case Capture(_, body):
            return _evidence(body)
        case Repeat(body, least):
            once = _evidence(body)
            return _Least(least * once.plain, once.punctuated + (least - 1) * once.plain if least else inf)
        case Alt(parts):
            each = [_evidence(part) for part in parts]
            return _Least(min(one.plain for one in each), min(one.punctuated for one in each))
    total = _Least(0)
    for one in map(_evidence, node.items if isinstance(node, Seq) else ()):
        punctuated = min(total.punctuated + one.plain, total.plain + one.punctuated)
        total = _Least(total.plain + one.plain, punctuated)
    return total
