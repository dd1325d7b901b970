"""Patterns in LUIS's syntax as anchored rules: `{entity:role}`, `[optional]` and `(one | other)`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, product
from math import prod
from typing import NamedTuple

from rulefuse.errors import InvalidInput
from rulefuse.formats.draft import Draft, Foreign
from rulefuse.formats.vendors.rulebook import Rulebook
from rulefuse.patterns import Mode, quote
from rulefuse.text.tokenizer import tokenize

MAX_WORDINGS = 200
MAX_NESTING = 10

_PIECE = re.compile(r"\{[^{}]*\}|\\.|\s+|[^\\{}\[\]()|^\s]+|.", re.DOTALL)
_SLOT = re.compile(r"\{([^{}]*)\}")
_ANY_WORDS = re.compile(r"\(\?<[^>]+> \.\+\)")
_SPECIAL = re.compile(r"[{}\[\]()|^]")
_CLOSERS = {"[": "]", "(": ")"}


class _Rule(NamedTuple):
    """`loose` is the pattern in which the slots of open lists take any words, too."""

    template: Foreign
    pattern: str
    mode: Mode
    loose: str


def add_templates(draft: Draft, book: Rulebook) -> None:
    by_intent: dict[str, list[_Rule]] = {}
    for template in draft.templates:
        try:
            pattern, mode = _translate(draft, book, template, open_lists=False)
        except InvalidInput as error:
            draft.skip(template.place, error.message)
            continue
        loose = pattern
        with suppress(InvalidInput):  # A slot alone keeps to its list.
            loose, _ = _translate(draft, book, template, draft.open_lists)
        by_intent.setdefault(template.owner, []).append(_Rule(template, pattern, mode, loose))
    for intent, rules in by_intent.items():
        for rivals in _overlapping(rules):
            _add_rivals(book, intent, rivals)


def _add_rivals(book: Rulebook, intent: str, rivals: list[_Rule]) -> None:
    """Every rule that matches captures. So where a slot takes any words, one rule captures for all of the
    rivals, and tries first the one with the most words of its own."""
    ranked = sorted(rivals, key=lambda rule: -len(_SLOT.sub(" ", rule.template.source).split()))
    either = " | ".join(patterns := dict.fromkeys(rule.loose for rule in ranked))
    joined = len(patterns) > 1 and ".+)" in either and book.compiles(f"[found]\n^ ({either}) $")
    for template, pattern, mode, loose in rivals:
        if mode == "decide":
            deciding = _ANY_WORDS.sub(".+", pattern) if joined else pattern
            book.add_rule(template.place, intent, f"^ {deciding} $", "decide")
        if not joined and (mode == "hint" or loose != pattern):
            book.add_rule(template.place, intent, f"^ {loose} $", "hint")
    if joined:
        book.add_rule(rivals[0].template.place, intent, f"^ ({either}) $", "hint")


def _overlapping(rules: list[_Rule]) -> list[list[_Rule]]:
    """In groups that may match the same message, since their first and their last words agree."""
    ends = {rule: _ends(rule.template.source.casefold()) for rule in rules}

    def agree(one: _Rule, other: _Rule) -> bool:
        return all(a.startswith(b) or b.startswith(a) for a, b in zip(ends[one], ends[other], strict=True))

    groups: list[list[_Rule]] = []
    for rule in rules:
        met = [group for group in groups if any(agree(rule, other) for other in group)]
        groups = [group for group in groups if group not in met] + [[*chain(*met), rule]]
    return groups


def _ends(source: str) -> list[str]:
    """The plain text at the start, and backwards that at the end."""
    return [_SPECIAL.split(text, 1)[0] for text in (source, source.rstrip(".?! ")[::-1])]


def _translate(draft: Draft, book: Rulebook, template: Foreign, open_lists: bool) -> tuple[str, Mode]:
    guesses = []

    def slot(text: str) -> tuple[str, bool]:
        """Its pattern, and whether that narrows down the messages."""
        kind, *roles = [part.strip() for part in re.split(":+", text)]
        name = roles[-1] if roles else kind
        # A list that only the annotations gave is not all that the entity can be.
        if sources := (book.listed(kind) if kind in draft.entries else []) + book.patterns(kind):
            capture = book.capture(name, sources)
            is_open = open_lists and kind in draft.entries
            return (f"{capture[:-1]} | .+)", False) if is_open else (capture, True)
        if kind not in draft.wildcards:
            guesses.append(kind)
        return f"(?<{draft.entity_name(name)}> .+)", False

    def wording(text: str) -> tuple[str, bool]:
        pieces = []
        for index, piece in enumerate(_SLOT.split(text)):
            if index % 2:
                pieces.append(slot(piece))
            elif tokens := tokenize(piece, book.language):
                pieces.append((quote(piece[tokens[0].start : tokens[-1].end]), True))
        return " ".join(pattern for pattern, _ in pieces), any(narrow for _, narrow in pieces)

    parts, narrowed = [], False
    for chunk in _chunks(template.source):
        options = dict(map(wording, chunk))
        narrowed |= all(options.values())
        patterns = [pattern for pattern in options if pattern]
        if patterns:
            group = f"({' | '.join(patterns)})" + "?" * ("" in options)
            parts.append(patterns[0] if len(options) == 1 else group)
    if not narrowed:
        raise InvalidInput("The pattern needs no word of its own, so as a rule it would match any message.")
    # LUIS matches only if its model finds the entity. Any words at all are too little to decide on.
    return " ".join(parts), "hint" if guesses else "decide"


def _chunks(source: str) -> list[list[str]]:
    """The wordings of each stretch between spaces: rules repeat words, but `flight[s]` repeats a letter."""
    branches = _branches(iter(_PIECE.findall(source)), "", 0)
    if len(branches) > 1:
        return [[text for branch in branches for text in _wordings(branch)]]
    stretches: list[list[list[str]]] = [[]]
    for part in branches[0]:
        if len(part) == 1 and (part[0].isspace() or _SLOT.fullmatch(part[0])):
            stretches += [[part], []]
        else:
            stretches[-1].append(part)
    return [_wordings(stretch) for stretch in stretches]


def _branches(pieces: Iterator[str], closer: str, depth: int) -> list[list[list[str]]]:
    """Alternatives, each a sequence of parts, each a list of wordings."""
    branches: list[list[list[str]]] = [[]]
    for piece in pieces:
        if piece == closer:
            return branches
        if piece == "|":
            branches.append([])
        elif piece in _CLOSERS and depth < MAX_NESTING:
            inner = _branches(pieces, _CLOSERS[piece], depth + 1)
            # Spaces around a bar are layout.
            texts = [
                text.strip() if len(inner) > 1 else text for branch in inner for text in _wordings(branch)
            ]
            branches[-1].append(texts + [""] * (piece == "["))
        elif piece in "[](){}":
            break
        elif piece != "^":
            branches[-1].append([re.sub(r"\\[{}]", " ", piece).removeprefix("\\")])
    else:
        if not closer:
            return branches
    raise InvalidInput("The pattern's brackets do not pair up, or nest too deeply.")


def _wordings(parts: list[list[str]]) -> list[str]:
    if prod(map(len, parts)) > MAX_WORDINGS:
        raise InvalidInput(
            f"A part of the pattern has more than {MAX_WORDINGS} wordings. Write it as a rule."
        )
    return ["".join(choice) for choice in product(*parts)]
