"""Finds the built-in values in a message. What they mean is worked out later, and only if someone asks."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, compress
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from rulefuse.text.tokenizer import is_unspaced
from rulefuse.values.addresses import find_addresses, find_phones
from rulefuse.values.chart import Cell
from rulefuse.values.grammar import GRAMMAR
from rulefuse.values.lexicon import Lexicon, Word, lexicon_of
from rulefuse.values.meanings import BLOCKED, UNREADABLE, Number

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

_FRAGMENTS = {
    "number_fragment": ("number", "percent", "money", "duration"),
    "money_fragment": ("money",),
    "date_fragment": ("datetime", "date", "duration"),
}
"""The kinds that each spoils, unless one of them or a `datetime` covers it. See grammar/fragments.py."""
_KIND_OF = {
    "datetime": "datetime",
    "period_in_context": "datetime",
    "period": "datetime",
    "range": "datetime",
    "date_in_context": "date",
    "date": "date",
    "short_weekday": "date",
    "time_in_context": "time",
    "time": "time",
    "money_in_context": "money",
    "amount_in_context": "money",
    "number_in_context": "number",
    "count_in_context": "number",
    "duration_in_context": "duration",
    **{kind: kind for kind in ("money", "percent", "duration", "ordinal", "number", "phone", "no_date")},
    **{fragment: fragment for fragment in _FRAGMENTS},
}
"""The grammar's categories that are values. Where two are of one size, the earlier wins."""
_RANK = {category: rank for rank, category in enumerate(_KIND_OF)}
_OVERRULING = ("date_in_context", "time_in_context", "count_in_context", "amount_in_context")
"""Their context counts towards their size: `from 5 to 7pm` holds two times, not five to seven."""
_TEMPORAL = ("date", "time", "datetime", "no_date")
_UNBROKEN = frozenset(("number", "money", "percent", "date", "duration"))
_SHORT_TEXT = 500
"""In characters. Few longer messages are cached, which bounds the memory."""
_IS_ANCHOR, _START = attrgetter("anchor"), itemgetter(1)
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
    order: tuple[int, int, int, int]
    kind: str
    first: int
    last: int
    meaning: Any
    tentative: bool
    end: int
    """Where the context after it ends."""


def find_values(text: str, language: str) -> tuple[Value, ...]:
    """From left to right. Rules, the tagger and `resolve` all ask about one message, hence the caches."""
    return (_find_short if len(text) <= _SHORT_TEXT else _find_long)(text, language)


def forget() -> None:
    """Empties the caches, for a benchmark."""
    for cached in (_find_short, _find_long):
        cached.cache_clear()


def _find(text: str, language: str) -> tuple[Value, ...]:
    values = []
    if found := find_addresses(text, language):
        values = [Value(kind, start, end, text[start:end]) for kind, start, end in found]
        masked = list(text)
        for _, start, end in found:
            masked[start:end] = "_" * (end - start)
        text = "".join(masked)
    lexicon = lexicon_of(language)
    pieces = lexicon.split(text)
    words = list(map(lexicon.__getitem__, pieces[1::2]))
    if len(words) == 1 and (one := words[0].cell.get("one")):
        # `une` is an article, unless it is all that was said.
        values.append(Value("number", len(pieces[0]), len(text) - len(pieces[2]), Number(one[0].meaning), 1))
    elif any(map(_IS_ANCHOR, words)):
        _hide_pronouns(pieces, words, lexicon)
        values += _read_runs(pieces, words, language)
        values += [Value("phone", start, end, text[start:end]) for start, end in find_phones(text, values)]
    return tuple(sorted(values, key=_START))


_find_short, _find_long = lru_cache(512)(_find), lru_cache(4)(_find)


def _hide_pronouns(pieces: list[str], words: list[Word], lexicon: Lexicon) -> None:
    """In `the cheaper one`, `one` counts nothing. The adjective can be any word, so no production sees it."""
    for at in [at for at, word in enumerate(words) if word.anchor and at > 1 and "pronoun" in word.cell]:
        if (
            (not words[at - 1].known or "nth" in words[at - 1].cell)
            and any("determiner" in word.cell for word in words[max(0, at - 3) : at - 1])
            and (at + 1 == len(words) or "stop" in words[at + 1].cell)
            and words[at - 1].cell.keys().isdisjoint(("stop", "numbering"))
        ):
            pieces[2 * at + 1] = "_" * len(pieces[2 * at + 1])
            words[at] = lexicon["_"]


def _read_runs(pieces: Sequence[str], words: Sequence[Word], language: str) -> Iterator[Value]:
    """Only the runs of known words around an anchor are parsed."""
    offsets = [0, *accumulate(map(len, pieces))]
    last = 0
    for first in compress(range(len(words)), map(_IS_ANCHOR, words)):
        if first < last:
            continue
        done, last = last, first + 1
        while first > done and (words[first - 1].known or not pieces[2 * first]):
            first -= 1
        while last < len(words) and (words[last].known or not pieces[2 * last]):
            last += 1
        # Of the word after the run, all that counts is whether a tentative value may stand before it.
        after = "!" if last == len(words) else ";" if "stop" in words[last].cell else "_"
        run = ("", *pieces[2 * first + 1 : 2 * last], " ", after, "")
        base = offsets[2 * first + 1]
        yield from _read(run, base, language)


def might_be_value(words: str, language: str) -> bool:
    """A quick test, so that a name or a city costs no reading of the message around it."""
    lexicon = lexicon_of(language)
    atoms = map(lexicon.__getitem__, lexicon.split(words)[1::2])
    return any(word.anchor or "one" in word.cell for word in atoms) or bool(find_addresses(words, language))


def parse_whole(text: str, language: str) -> dict[str, Any]:
    """The meaning of all of `text` in each category that fits, also where `find_values` has doubts."""
    lexicon = lexicon_of(language)
    pieces = lexicon.split(text)
    cells = lexicon.cells(pieces)
    return {
        category: edge.meaning
        for category, edges in GRAMMAR.parse(cells)[0].items()
        for edge in edges
        if edge.length == len(cells) and not edge.trail and edge.meaning is not BLOCKED
    }


def _read(pieces: tuple[str, ...], base: int, language: str) -> list[Value]:
    chart = GRAMMAR.parse(lexicon_of(language).cells(pieces))
    candidates = []
    for start, cell in enumerate(chart):
        for category in _KIND_OF.keys() & cell.keys():
            kind = _KIND_OF[category]
            for length, meaning, lead, trail, tentative in cell[category]:
                first, last = start + lead, start + length - trail
                if tentative and chart[start + length].keys().isdisjoint(_AFTER_TENTATIVE):
                    continue
                spaced = pieces[2 * first] and pieces[2 * last]
                if spaced or kind in _FRAGMENTS or _is_whole(pieces, chart, first, last, kind):
                    size = length if category in _OVERRULING else last - first
                    order = (-size, _RANK[category], -length, first)
                    candidates.append(
                        tuple.__new__(
                            _Candidate, (order, kind, first, last, meaning, tentative, start + length)
                        )
                    )
    offsets = list(accumulate(map(len, pieces), initial=base))[1:]
    values = []
    for order, kind, first, last, meaning, _, _ in _choose(candidates):
        if last - first > 1 and pieces[2 * last - 1] == "." and not _has_dots(pieces, first, last):
            last -= 1
        values.append(
            tuple.__new__(Value, (kind, offsets[2 * first], offsets[2 * last - 1], meaning, -order[2]))
        )
    return values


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


def _choose(candidates: list[_Candidate]) -> list[_Candidate]:
    """Of those of a kind that overlap, the first in order. The dates and times chosen are `datetime` too."""
    if not candidates or (len(candidates) == 1 and candidates[0].kind == "number"):
        return candidates
    # A bit for each boundary between two atoms that lies inside a firm value: `until 7 May` holds no time.
    inner = no_date = 0
    fragments = [c for c in candidates if c.kind in _FRAGMENTS]
    candidates = [c for c in candidates if c.kind not in _FRAGMENTS] if fragments else candidates
    for _, kind, first, last, meaning, tentative, _ in candidates:
        if kind == "no_date":
            no_date |= (1 << last) - (1 << first)
        elif not tentative and kind in _UNBROKEN and meaning is not BLOCKED:
            inner |= (1 << last) - (2 << first)
    whole = [c for c in candidates if not (c.tentative and (inner >> c.first | inner >> c.last) & 1)]
    if no_date:
        whole = [c for c in whole if c.kind not in _TEMPORAL or not no_date & (1 << c.last) - (1 << c.first)]
    chosen = _apart([c for c in whole if c.kind != "datetime"])
    moments = [c for c in whole if c.kind == "datetime"] + [
        _Candidate((first - last, *order[1:]), "datetime", first, last, meaning, tentative, end)
        for order, kind, first, last, meaning, tentative, end in chosen
        if kind in ("date", "time")
    ]
    chosen += _apart(moments)
    return _spoilt(chosen, fragments) if fragments else chosen


def _spoilt(chosen: list[_Candidate], fragments: list[_Candidate]) -> list[_Candidate]:
    """A value that lies in a longer phrase, which no value covers, keeps its place and loses its meaning."""
    reach = {(c.kind, at): c.last for c in chosen for at in range(c.first, c.last)}
    spoilt: dict[str, int] = {}
    for fragment in fragments:
        kinds = _FRAGMENTS[fragment.kind]
        if all(reach.get((kind, fragment.first), 0) < fragment.end for kind in (*kinds, "datetime")):
            for kind in kinds:
                spoilt[kind] = spoilt.get(kind, 0) | (1 << fragment.last) - (1 << fragment.first)
    return [
        c._replace(meaning=UNREADABLE) if spoilt.get(c.kind, 0) & (1 << c.last) - (1 << c.first) else c
        for c in chosen
    ]


def _apart(candidates: list[_Candidate]) -> list[_Candidate]:
    taken: dict[str, int] = {}
    chosen = []
    for candidate in sorted(candidates, key=itemgetter(0)):
        _, kind, first, last, meaning, _, _ = candidate
        atoms, others = (1 << last) - (1 << first), taken.get(kind, 0)
        if not others & atoms:
            taken[kind] = others | atoms
            if meaning is not BLOCKED:
                chosen.append(candidate)
    return chosen
