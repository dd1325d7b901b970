"""A language's words by category, from `words/*.toml` and the CLDR, and how a message is cut into them.

An atom is finer than a token: `5pm` is two, and punctuation counts, as `10-12` is not `10, 12`.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from itertools import product
from typing import Any

from rulefuse.text.accents import unaccented
from rulefuse.text.tokenizer import fold
from rulefuse.values.chart import Cell, Edge
from rulefuse.values.digits import read_digits
from rulefuse.values.grammar import GRAMMAR
from rulefuse.values.region import Region, region_of

_UNSPACED = "\u0e00-\u0e4f\u3040-\u30ff\u3400-\u9fff"
"""Thai, kana and Han: each character is an atom."""
_ISO = r"\d{4}-\d\d-\d\d[Tt]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:[Zz]|[+-]\d\d(?::?\d\d)?)?"
_DATE = r"(?:\d{4}-\d\d?-\d\d?|\d\d?-\d\d?-(?:\d\d){1,2})(?![-:]?\d)|\d++(?: ?/ ?\d++)++"
_THOUSANDS = r"[1-9]\d{0,2}(?:[%s]\d{3}(?!\d)){1,5}(?:[.,]\d++)?"
_DIGITS = r"\d++(?:[.,:٫٬]\d++)*+"
_WORD = rf"(?:[^\W\d_¼-¾⅐-⅞{_UNSPACED}]|[\u0300-\u036f])++"
# A hyphen is an atom only before digits or apart from words: `twenty-five` is `twenty five`.
_SIGN = r"(?<!\w)-|-(?![^\W\d])|(?<![\w.])\.\d++(?![.,]\d)|[^\s'’´`-]|\n"
_SPACES = "'’\u00a0\u202f\u2009"
_IS_MINUS = re.compile(r"(?<![^\s(\[=:$€£])[-−](?=[\d$€£])").match
_BRACES = re.compile(r"\{(.*?)\}")
_MOST_CACHED = 20_000
_LONGEST_CACHED = 40

GLUED = "+"
"""Before a word in a data file: it counts only straight after digits, as `+st` does."""
_ANCHORS = frozenset(
    {"digits", "fraction", "month_and_year", "clock", "bare_clock", "date", "bare_date", "datetime", "number"}
    | {"small", "tens", "score", "hundred", "hundreds", "scale", "nth", "unit", "calendar_unit", "fortnight"}
    | {"month", "weekday", "relative_day", "holiday", "weekend", "noon", "now", "part", "part_adverb"}
    | {"tonight", "last_night"}
)
"""Every value holds a word of one of these categories."""


class Word:
    """An atom: its key in the data files, its own categories and the phrases that it starts."""

    __slots__ = ("anchor", "cell", "key", "phrases")

    def __init__(self, key: str, cell: Cell, phrases: dict[int, dict[tuple[str, ...], Cell]]) -> None:
        self.key, self.cell, self.phrases = key, cell, phrases
        cells = [cell, *(cell for by_rest in phrases.values() for cell in by_rest.values())]
        self.anchor = not _ANCHORS.isdisjoint(cell) or (
            not cell.keys() & {"stop", "the", "one"} and any(not _ANCHORS.isdisjoint(cell) for cell in cells)
        )


class Lexicon(dict[str, Word]):
    """By an atom as it was typed. Threads may fill it together: each would write an equal value."""

    def __init__(self, tag: str) -> None:
        self.region = region = region_of(tag)
        spaces = _SPACES + (" " if region.spaced_thousands else "")
        self.split = re.compile(
            rf"({_WORD}|(?=\d)(?:{_ISO}|{_DATE}|{_THOUSANDS % spaces}|{_DIGITS})|{_SIGN})"
        ).split
        self._cells: dict[tuple[str, ...], dict[str, list[Edge]]] = defaultdict(dict)
        data = _load(region.language)
        for category, meaning, words in [
            *_listed(data, region),
            *_listed(_load("common"), region),
            *_from_cldr(region, data),
        ]:
            self._add(category, meaning, words)
        self._phrases: dict[str, dict[int, dict[tuple[str, ...], Cell]]] = defaultdict(dict)
        for (first, *rest), cell in self._cells.items():
            if rest:
                self._phrases[first].setdefault(len(rest), {})[tuple(rest)] = cell
        self.samples: dict[str, list[str]] = _load("common")["samples"] | data.get("samples", {})
        parts = [
            k[0]
            for k, cell in self._cells.items()
            if not k[1:] and cell.keys() & set(data.get("compounds", ()))
        ]
        self._parts = re.compile("|".join(sorted(parts, key=len, reverse=True))).findall if parts else None

    def _add(self, category: str, meaning: Any, words: str) -> None:
        """A word keeps the first meaning that it is given in a category."""
        glued = GLUED if words[0] == GLUED and words[1:] else ""
        keys = [self._key(atom) for atom in self.split(words.removeprefix(glued))[1::2]]
        if keys and not (keys[0][0].isdigit() and category != "idiom"):
            self._cells[glued + keys[0], *keys[1:]].setdefault(category, [Edge(len(keys), meaning)])

    def _key(self, atom: str) -> str:
        return unaccented(fold(atom, self.region.language)).strip() or atom

    def __missing__(self, atom: str) -> Word:
        key = self._key(atom)
        cell: Cell = self._cells.get((key,), {})
        if atom[0] == GLUED and atom[1:]:
            cell = {**self[atom[1:]].cell, **cell}
        elif key.lstrip(".")[:1].isdecimal():
            meanings = read_digits(key, self.region)
            cell = {**{name: [Edge(1, it)] for name, it in meanings if it is not None}, **cell}
        elif not cell and self._parts and "".join(parts := self._parts(key)) == key and len(parts) < 20:
            whole = GRAMMAR.parse([self._cells[part,] for part in parts])[0]
            cell = {
                name: [Edge(1, edge.meaning)]
                for name, source in (
                    ("small", "below_100"),
                    ("nth", "ordinal"),
                    ("number", "number"),
                    ("round", "round"),
                )
                for edge in whole.get(source, ())
                if edge.length == len(parts)
            }
        word = Word(key, cell, self._phrases.get(key) or self._phrases.get(key.removeprefix(GLUED), {}))
        if len(self) >= _MOST_CACHED:
            self.clear()
        if len(atom) <= _LONGEST_CACHED:
            self[atom] = word
        return word

    def cells(self, pieces: Sequence[str], words: Sequence[Word]) -> list[Cell]:
        """What starts at each atom. `pieces` are the gaps and atoms in turn, as `split` gives them."""
        cells: list[Cell] = []
        idiom_end = 0
        for index, word in enumerate(words):
            gap, atom = pieces[2 * index], pieces[2 * index + 1]
            if atom in "-−":
                before = (pieces[2 * index - 1] + gap)[-1:] if index else ""
                if _IS_MINUS(before + atom + "".join(pieces[2 * index + 2 : 2 * index + 4]), len(before)):
                    word = Word(word.key, {**word.cell, "minus": [Edge(1, True)]}, {})
            elif not gap and index and pieces[2 * index - 1][-1].isdecimal():
                word = self[GLUED + atom]
            cell = word.cell
            for length, by_rest in word.phrases.items():
                if more := by_rest.get(tuple([w.key for w in words[index + 1 : index + 1 + length]])):
                    cell = {**cell, **{name: [*cell.get(name, ()), *edges] for name, edges in more.items()}}
            if "idiom" in cell:
                idiom_end = max(idiom_end, index + max(edge.length for edge in cell["idiom"]))
            cells.append(cell if index >= idiom_end else {"stop": [Edge(1, True)]})
        return cells


@lru_cache(maxsize=64)
def lexicon_of(tag: str) -> Lexicon:
    return Lexicon(tag)


def leads_of(kind: str, language: str) -> frozenset[str]:
    """The words, as tokens, that a rule may leave out before a value of the kind."""
    leads = _load(re.split("[-_]", language.lower())[0]).get("leads", {})
    return frozenset(forms(leads[kind]) if kind in leads else ())


def samples_of(kind: str, language: str) -> list[str]:
    return lexicon_of(language).samples[kind]


def may_hold(word: str, kind: str, language: str) -> bool:
    """A message holds a value of the kind only if this is true of one of its tokens."""
    if kind in ("email", "url"):
        return kind == "url" or "@" in word
    lexicon = lexicon_of(language)
    return any(lexicon[atom].anchor or "one" in lexicon[atom].cell for atom in lexicon.split(word)[1::2])


@lru_cache(maxsize=16)
def _load(name: str) -> dict[str, Any]:
    path = files("rulefuse.values") / "words" / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def forms(words: str) -> Iterator[str]:
    """`a, b{c|d}` stands for a, bc and bd."""
    for entry in re.split(r",\s+", words.strip()):
        pieces = _BRACES.split(entry)
        yield from map("".join, product(*(p.split("|") if i % 2 else [p] for i, p in enumerate(pieces))))


def _listed(data: dict[str, Any], region: Region) -> Iterator[tuple[str, Any, str]]:
    for category, entry in data.get("words", {}).items():
        for key, words in entry.items() if isinstance(entry, dict) else [(category, entry)]:
            meaning: Any = int(key) if key.lstrip("-").isdigit() else key
            if category in ("currency", "sign"):
                # Of the currencies that share a name, the region's; else the first. `?` is none.
                codes = key.split()
                meaning = (region.currency if region.currency in codes else codes[0]).strip("?")
            elif category == "cent":
                meaning = region.currency or "" if key == "cent" else key
            for form in forms(words):
                yield category, meaning, form
                if category in ("month", "weekday") and form not in data.get("vague", ()):
                    yield f"plain_{category}", meaning, form


def _from_cldr(region: Region, data: dict[str, Any]) -> Iterator[tuple[str, Any, str]]:
    from babel.core import get_global

    ordinary = set(_load("common")["ordinary_words"].split())
    in_use = {
        code
        for used in get_global("territory_currencies").values()
        for code, _, end, tender in used
        if tender and not end
    }
    for code in sorted(in_use - ordinary):
        yield "currency", code, code
        yield "sign", code, code
    if (locale := region.locale) is None:
        return
    for code in sorted(in_use):
        plurals = locale._data["currency_names_plural"].get(code, {})
        for name in {locale.currencies.get(code, code), *plurals.values()} - {code}:
            yield "currency", code, name
    if (symbol := locale.currency_symbols.get(region.currency or "")) and symbol not in ordinary:
        yield "currency" if symbol[-1].isalpha() else "sign", region.currency, symbol
    for category, names in (("month", locale.months), ("weekday", locale.days)):
        for context, width in product(("format", "stand-alone"), ("wide", "abbreviated")):
            for number, name in names[context][width].items():
                yield category, number, name
                yield category, number, name.rstrip(".")
                if width == "abbreviated" and name != names[context]["wide"][number]:
                    yield category, number, name.rstrip(".") + "."
                elif data and name.lower() not in data.get("vague", ()):
                    yield f"plain_{category}", number, name
