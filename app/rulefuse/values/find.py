"""Finds the built-in values in a message. What they mean is worked out later, and only if someone asks."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from operator import itemgetter
from typing import Any, NamedTuple

from rulefuse.text.tokenizer import is_unspaced
from rulefuse.values.addresses import find_addresses, find_phones
from rulefuse.values.chart import Cell
from rulefuse.values.grammar import GRAMMAR
from rulefuse.values.lexicon import Word, lexicon_of
from rulefuse.values.meanings import BLOCKED

KINDS = (
    "number",
    "ordinal",
    "percent",
    "money",
    "date",
    "time",
    "datetime",
    "duration",
    "email",
    "url",
    "phone",
)

_KIND_OF = {
    "datetime": "datetime",
    "period": "datetime",
    "period_in_context": "datetime",
    "date_in_context": "date",
    "date": "date",
    "time_in_context": "time",
    "time": "time",
    **{kind: kind for kind in ("money", "percent", "duration", "ordinal", "number")},
}
"""The grammar's categories that are values. Where two have equal support, the earlier wins."""
_RANK = {category: rank for rank, category in enumerate(_KIND_OF)}
_UNBROKEN = frozenset(("number", "money", "percent", "date", "duration"))
_AFTER_TENTATIVE = ("stop", "date", "period")


class Value(NamedTuple):
    """Offsets are code points, end excluded. Values of different kinds may overlap."""

    kind: str
    start: int
    end: int
    meaning: Any = None
    width: int = 0
    """The atoms that support it, context included: `5` in `at 5` is a time rather than a number."""


class _Candidate(NamedTuple):
    order: tuple[int, int, int]
    kind: str
    first: int
    last: int
    meaning: Any
    tentative: bool


@lru_cache(maxsize=512)
def find_values(text: str, language: str) -> tuple[Value, ...]:
    """From left to right. Rules, the tagger and `resolve` all ask about one message, hence the cache."""
    found = find_addresses(text, language)
    values = [Value(kind, start, end, text[start:end]) for kind, start, end in found]
    for _, start, end in found:
        text = text[:start] + "_" * (end - start) + text[end:]
    lexicon = lexicon_of(language)
    pieces = lexicon.split(text)
    words = list(map(lexicon.__getitem__, pieces[1::2]))
    if len(words) == 1 or any(word.anchor for word in words):
        values += _read(pieces, words, lexicon.cells(pieces, words))
        taken = [(value.start, value.end) for value in values if value.kind in ("date", "time", "money")]
        values += [Value("phone", start, end, text[start:end]) for start, end in find_phones(text, taken)]
    return tuple(sorted(values, key=itemgetter(1)))


def parse_whole(text: str, language: str) -> dict[str, Any]:
    """The meaning of all of `text` in each category that fits, also where `find_values` has doubts."""
    lexicon = lexicon_of(language)
    pieces = lexicon.split(text)
    cells = lexicon.cells(pieces, list(map(lexicon.__getitem__, pieces[1::2])))
    return {
        category: edge.meaning
        for category, edges in GRAMMAR.parse(cells)[0].items()
        for edge in edges
        if edge.length == len(cells) and not edge.trail and edge.meaning is not BLOCKED
    }


def _read(pieces: Sequence[str], words: Sequence[Word], cells: Sequence[Cell]) -> Iterator[Value]:
    chart = GRAMMAR.parse(cells)
    candidates = []
    for start, cell in enumerate(chart):
        for category in cell:
            if kind := _KIND_OF.get(category):
                for length, meaning, lead, trail, tentative in cell[category]:
                    end = start + length
                    if tentative and end < len(cells) and chart[end].keys().isdisjoint(_AFTER_TENTATIVE):
                        continue
                    first, last = start + lead, end - trail
                    if _is_whole(pieces, chart, first, last, kind):
                        order = (-length, _RANK[category], first)
                        candidates.append(
                            tuple.__new__(_Candidate, (order, kind, first, last, meaning, tentative))
                        )
    if len(cells) == 1 and "lone_number" in chart[0]:
        candidates.append(_Candidate((-1, 0, 0), "number", 0, 1, chart[0]["lone_number"][0].meaning, False))
    offsets = list(accumulate(map(len, pieces)))
    for order, kind, first, last, meaning, _ in _choose(candidates):
        if last - first > 1 and words[last - 1].key == "." and not _has_dots(pieces, first, last):
            last -= 1
        yield tuple.__new__(Value, (kind, offsets[2 * first], offsets[2 * last - 1], meaning, -order[0]))


def _has_dots(pieces: Sequence[str], first: int, last: int) -> bool:
    """The last full stop of `p.m.` or `2.` belongs to the value; that of `5 Jan.` may end the sentence."""
    return pieces[2 * last - 3][-1].isdecimal() or (last - first > 2 and pieces[2 * last - 5] == ".")


def _is_whole(pieces: Sequence[str], chart: Sequence[Cell], first: int, last: int, kind: str) -> bool:
    """Not a part of a word such as `mp3` or `5g7`; but `250g` and `$42` hold a number."""
    if first and not pieces[2 * first] and _joins(pieces[2 * first - 1][-1], pieces[2 * first + 1][0]):
        return kind == "number" and "sign" in chart[first - 1]
    if (
        last + 1 < len(chart)
        and not pieces[2 * last]
        and _joins(pieces[2 * last - 1][-1], pieces[2 * last + 1][0])
    ):
        ends = last + 2 == len(chart) or pieces[2 * last + 2] or not pieces[2 * last + 3][0].isalnum()
        return bool(
            kind == "number"
            and ends
            and not chart[last].keys().isdisjoint(("measure", "unit", "currency", "cent"))
        )
    return True


def _joins(left: str, right: str) -> bool:
    return left.isalnum() and right.isalnum() and not is_unspaced(left) and not is_unspaced(right)


def _choose(candidates: list[_Candidate]) -> Iterator[_Candidate]:
    """Of those of a kind that overlap, the one with most support. A date or a time is a `datetime` too."""
    candidates.sort(key=itemgetter(0))
    taken = dict.fromkeys(KINDS, 0)
    # A bit for each boundary between two atoms that lies inside a firm value: `until 7 May` holds no time.
    inner = 0
    for _, kind, first, last, meaning, tentative in candidates:
        if not tentative and kind in _UNBROKEN and meaning is not BLOCKED:
            inner |= (1 << last) - (2 << first)
    for candidate in candidates:
        order, kind, first, last, meaning, tentative = candidate
        atoms = (1 << last) - (1 << first)
        if taken[kind] & atoms or (tentative and (inner >> first | inner >> last) & 1):
            continue
        taken[kind] |= atoms
        if meaning is not BLOCKED:
            yield candidate
            if kind in ("date", "time") and not taken["datetime"] & atoms:
                taken["datetime"] |= atoms
                yield _Candidate(order, "datetime", first, last, meaning, tentative)
