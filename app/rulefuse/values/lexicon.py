"""Cuts a message into atoms, and gives each the categories that a language's words say.

An atom is finer than a token: `5pm` is two, and punctuation counts, as `10-12` is not `10, 12`.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import regex

from rulefuse.text.accents import plain_spellings, unaccented
from rulefuse.text.tokenizer import fold
from rulefuse.values.chart import Cell, Edge
from rulefuse.values.digits import read_digits
from rulefuse.values.grammar import GRAMMAR
from rulefuse.values.region import region_of
from rulefuse.values.wordfiles import terms, word_file

_UNSPACED = "\u0e00-\u0e4f\u3040-\u30ff\u3400-\u9fff"
"""Thai, kana and Han: each character is an atom."""
# A space stands for the T only before an offset: `2024-01-05 14:00-16:00` is a range.
_ISO = (
    r"\d{4}-\d\d-\d\d(?:[Tt]| (?=[\d:.]{5,18}(?:Z|\+\d\d)|[\d:]{8}[\d.]{0,10}-\d\d(?::?\d\d)?(?![:\d])))"
    r"\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:[Zz]|[+-]\d\d(?::?\d\d)?)?"
)
_DASHED = r"(?:\d{4}-\d\d?-\d\d?|\d\d?-\d\d?-(?:\d\d){1,2})"
_DATE = rf"{_DASHED}(?:(?![-:]?\d)|(?=-{_DASHED}(?![-:]?\d)))|\d++(?: ?/ ?\d++)++"
_THOUSANDS = r"[1-9]\d{0,2}(?:(?:[%s]\d{3}| 000)(?!\d)){1,5}(?:[.,]\d++)?"
_SPANISH = r"[1-9]\d{0,2}['’´]\d{3}[.,]\d{3}(?!\d)(?:[.,]\d++)?|\d++(?:\.\d{3})*+['’´]\d\d?(?= ?(?i:€|eur))|"
"""An apostrophe marks millions in Latin America (1'500.000) and cents in Spain (15'50 €). 9'30 is a time."""
_DIGITS = r"\d++(?:[.,:٫٬．，：]\d++)*+"
_DOLLAR = r"[A-Za-z]{1,2}\$"
"""A$ is a currency, and `a $` is not."""
_WORD = rf"(?:[^\W\d_¼-¾⅐-⅞{_UNSPACED}]|[\u0300-\u036f])++"
# A hyphen is an atom only before digits or apart from words: `twenty-five` is `twenty five`.
_SIGN = r"(?<!\w)-|-(?![^\W\d])|(?<![\w.])\.\d++(?![.,]\d)|[^\s'’´`-]|\n"
_SPACES = "'’\u00a0\u202f\u2009"
_IS_MINUS = re.compile(r"(?<![^\s(\[=:$€£])[-−](?=[\d$€£])").match
_KEY = attrgetter("key")
_NOTHING: Cell = {}
_MOST_CACHED = 10_000
_LONGEST_CACHED = 40

GLUED = "+"
"""Before a word in a data file: it counts only straight after digits, as `+st` does."""
_ANCHORS = frozenset(
    {"numeral", "fraction", "number", "currency", "anchor"}
    | {"small", "tens", "score", "hundred", "hundreds", "scale", "nth", "unit", "calendar_unit", "fortnight"}
    | {"month", "weekday", "relative_day", "holiday", "weekend", "noon", "now", "part", "part_adverb"}
    | {"tonight", "last_night", "near_part", "fixed_duration", "easter", "end_of_day", "year_to_date"}
    | {"plural_calendar_unit", "decade", "denominator"}
)
"""Every value holds a word of one of these categories."""
_NAMES = frozenset(("month", "weekday"))
_BEFORE_MORNING = frozenset(("morning_lead", "weekday", "relative_day"))
_IN_COMPOUNDS = {
    "below_100": "small",
    "ordinal": "nth",
    "number": "number",
    "round": "round",
    "day_part": "near_part",
    "denominator": "denominator",
}
"""What the parts of a word may come to, and the word's category then."""


class Word(NamedTuple):
    """An atom: its key in the data files, its own categories, and by length the phrases that it starts."""

    key: str
    cell: Cell
    phrases: dict[int, dict[tuple[str, ...], Cell]]
    anchor: bool
    known: bool
    """It may be part of a value or of its context."""


class Lexicon(dict[str, Word]):
    """By an atom as it was typed. Threads may fill it together: each would write an equal value."""

    def __init__(self, tag: str) -> None:
        self.region = region = region_of(tag)
        thousands = _THOUSANDS % (_SPACES + (" " if region.decimal_comma else ""))
        spanish = _SPANISH if region.language == "es" else ""
        self.split = re.compile(
            rf"({_DOLLAR}|{_WORD}|(?=\d)(?:{_ISO}|{_DATE}|{spanish}{thousands}|{_DIGITS})|{_SIGN})"
        ).split
        cells: dict[tuple[str, ...], dict[str, list[Edge]]] = defaultdict(dict)
        for category, meaning, words in terms(region):
            for keys in self._spellings(words):
                if category == "idiom" or not keys[0][0].isdigit():
                    cells[keys].setdefault(category, [Edge(len(keys), meaning)])
        self._cells = {keys[0]: cell for keys, cell in cells.items() if len(keys) == 1}
        self._phrases: dict[str, dict[int, dict[tuple[str, ...], Cell]]] = defaultdict(dict)
        self._anchors = {key for key, cell in self._cells.items() if not _ANCHORS.isdisjoint(cell)}
        for keys, cell in cells.items():
            if len(keys) > 1:
                self._phrases[keys[0]].setdefault(len(keys) - 1, {})[keys[1:]] = cell
                if not _ANCHORS.isdisjoint(cell) and self._anchors.isdisjoint(keys):
                    self._anchors.add(max(keys, key=len))
        self._known = {
            key.removeprefix(GLUED) for keys, cell in cells.items() if cell.keys() != {"stop"} for key in keys
        }
        joining = set(word_file(region.language).get("compounds", ()))
        parts = [key for key, cell in self._cells.items() if not joining.isdisjoint(cell)]
        longest_first = "|".join(sorted(parts, key=len, reverse=True))
        self._compound = regex.compile(f"({longest_first}){{2,16}}").fullmatch if parts else None

    def _spellings(self, words: str) -> set[tuple[str, ...]]:
        glued = GLUED if words[0] == GLUED and words[1:] else ""
        atoms = self.split(words.removeprefix(glued))[1::2]
        spellings = (plain_spellings(fold(atom, self.region.language)) for atom in atoms)
        return {(glued + first, *rest) for first, *rest in zip(*spellings, strict=True)}

    def __missing__(self, atom: str) -> Word:
        key = unaccented(fold(atom, self.region.language)).strip() or atom
        cell: Cell = self._cells.get(key, {})
        if atom[0] == GLUED and atom[1:]:
            cell = {**self[atom[1:]].cell, **cell}
        elif key.lstrip(".")[:1].isdecimal():
            meanings = read_digits(key, self.region)
            cell = {**{name: [Edge(1, it)] for name, it in meanings if it is not None}, **cell}
        elif not cell and self._compound and (match := self._compound(key)):
            parts = [self._cells[part] for part in match.captures(1)]
            cell = {
                _IN_COMPOUNDS[category]: [Edge(1, edge.meaning)]
                for category, edges in GRAMMAR.parse(parts)[0].items()
                for edge in edges
                if edge.length == len(parts) and category in _IN_COMPOUNDS
            }
        phrases = self._phrases.get(key) or self._phrases.get(key.removeprefix(GLUED), {})
        anchor = key in self._anchors or not _ANCHORS.isdisjoint(cell)
        word = Word(
            key,
            GRAMMAR.settle(cell) if cell else _NOTHING,
            phrases,
            anchor,
            anchor or key in self._known,
        )
        if len(self) >= _MOST_CACHED:
            self.clear()
        if len(atom) <= _LONGEST_CACHED:
            self[atom] = word
        return word

    def cells(self, pieces: Sequence[str]) -> list[Cell]:
        """What starts at each atom. `pieces` are the gaps and atoms in turn, as `split` gives them."""
        words = list(map(self.__getitem__, pieces[1::2]))
        keys = tuple(map(_KEY, words))
        cells: list[Cell] = []
        idiom_end = 0
        in_dates = _hyphens_in_dates(pieces, words) if "-" in keys else ()
        for index, word in enumerate(words):
            gap, atom = pieces[2 * index], pieces[2 * index + 1]
            if index in in_dates:
                word = self["/"]
            elif atom in "-−":
                before = (pieces[2 * index - 1] + gap)[-1:] if index else ""
                if _IS_MINUS(before + atom + "".join(pieces[2 * index + 2 : 2 * index + 4]), len(before)):
                    word = word._replace(cell={**word.cell, "minus": [Edge(1, True)]})
            elif not gap and index and pieces[2 * index - 1][-1].isdecimal():
                word = self[GLUED + atom]
            cell = word.cell
            if "part" in cell and "relative_day" in cell:
                # `mañana` and `morgen` are the morning after some words, and tomorrow anywhere else.
                is_part = index and not _BEFORE_MORNING.isdisjoint(words[index - 1].cell)
                unwanted = "relative_day" if is_part else "part"
                cell = {
                    name: edges
                    for name, edges in self._cells[word.key.removeprefix(GLUED)].items()
                    if name != unwanted
                }
            if gap == "-" and index and _are_ends(words[index - 1].cell, cell):
                # In `mon-fri` the hyphen is a dash, though it takes up no atom.
                cell = {**cell, "dash": [Edge(0, True)]}
            for length, by_rest in word.phrases.items():
                if more := by_rest.get(keys[index + 1 : index + 1 + length]):
                    cell = {**cell, **{name: [*cell.get(name, ()), *edges] for name, edges in more.items()}}
            if (
                "digits" in cell
                and len(atom) == 2
                and gap[-1:] in ("'", "’")
                and index
                and "month" in cells[-1]
            ):
                cell = {"short_year": cell["digits"]}
            if "idiom" in cell:
                idiom_end = max(idiom_end, index + max(edge.length for edge in cell["idiom"]))
            cells.append(cell if index >= idiom_end else {"stop": [Edge(1, True)]})
        return cells


def _are_ends(left: Cell, right: Cell) -> bool:
    return bool(_NAMES & left.keys() & right.keys()) or ("year" in left and "month" in right)


def _hyphens_in_dates(pieces: Sequence[str], words: Sequence[Word]) -> set[int]:
    """Those of `15-Aug-2022` and `Aug-15-22`, which join no range."""

    def is_before_digits(at: int) -> bool:
        joined = 0 < at < len(words) - 1 and tuple(pieces[2 * at : 2 * at + 3]) == ("", "-", "")
        return joined and "digits" in words[at + 1].cell

    found = set()
    for at, word in enumerate(words):
        if "month" in word.cell and is_before_digits(at + 1):
            if at and pieces[2 * at] == "-" and "digits" in words[at - 1].cell:
                found.add(at + 1)
            elif is_before_digits(at + 3):
                found |= {at + 1, at + 3}
    return found


@lru_cache(maxsize=64)
def lexicon_of(tag: str) -> Lexicon:
    return Lexicon(tag)
