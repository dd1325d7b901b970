"""A language's words: our own from `words/*.toml`, and months, weekdays and currencies from the CLDR.

One grammar serves all languages. It is written over categories of words, such as `unit` or `ago`, and a
production applies where a language has words for it. A file's tables are:

[words]    for each category, its words, or a table of them by meaning. `a, b{c|d}` stands for a, bc and bd,
           and `+st` counts only straight after digits
[also]     gives the words of one category, with an ending, to another
[leads]    the words before a value that a rule may leave out
[samples]  the values that stand in sentences made up from rules
"""

import re
import tomllib
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from importlib.resources import files
from itertools import product
from typing import Any

from rulefuse.values.region import Region

Term = tuple[str, Any, str]
"""A category, a meaning, and the words that have it."""

_BRACES = re.compile(r"\{(.*?)\}")
_SCALE = re.compile(r"0\s?([^\s0'.]+)").fullmatch


@lru_cache(maxsize=16)
def word_file(language: str) -> dict[str, Any]:
    """Empty for a language that has none."""
    path = files("rulefuse.values") / "words" / f"{language}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def leads_of(kind: str, language: str) -> frozenset[str]:
    """The words, as tokens, that a rule may leave out before a value of the kind."""
    leads = _file_for(language).get("leads", {})
    return frozenset(_forms(leads[kind]) if kind in leads else ())


def samples_of(kind: str, language: str) -> list[str]:
    samples: dict[str, list[str]] = word_file("common")["samples"] | _file_for(language).get("samples", {})
    return samples[kind]


def terms(region: Region) -> Iterator[Term]:
    """Where a word has two meanings in one category, the earlier counts."""
    own = word_file(region.language)
    yield from _listed(own, region)
    yield from _listed(word_file("common"), region)
    yield from _currencies(region)
    yield from _calendar(region, own)
    yield from _city_zones(own) if own else _scales(region)


def _file_for(tag: str) -> dict[str, Any]:
    return word_file(re.split("[-_]", tag.lower())[0])


def _forms(words: str) -> Iterator[str]:
    """`a, b{c|d}` stands for a, bc and bd."""
    for entry in re.split(r",\s+", words.strip()):
        pieces = _BRACES.split(entry)
        yield from map("".join, product(*(p.split("|") if i % 2 else [p] for i, p in enumerate(pieces))))


def _listed(data: dict[str, Any], region: Region) -> Iterator[Term]:
    for category, entry in data.get("words", {}).items():
        for key, words in entry.items() if isinstance(entry, dict) else [(category, entry)]:
            meaning: Any = int(key) if key.lstrip("-").isdigit() else key
            if category in ("currency", "sign", "cent"):
                # Of the currencies that share a name, the region's; else the first. `?` is none.
                codes = key.split()
                meaning = next((code for code in codes if code == region.currency), codes[0]).strip("?")
            elif category == "fraction":
                meaning = Decimal(key)
            for form in _forms(words):
                yield category, meaning, form
                for other, ending in data.get("also", {}).get(category, {}).items():
                    yield other, meaning, form + ending
                if category == "weekday":
                    yield _before_number(data), meaning, form
                if category in ("month", "weekday", "hundred") and form not in data.get("vague", ()):
                    yield f"plain_{category}", meaning, form


def _before_number(own: dict[str, Any]) -> str:
    return "weekday_before_hour" if own.get("bare_hours") else "weekday_before_day"


def _currencies(region: Region) -> Iterator[Term]:
    from babel.core import get_global
    from babel.numbers import get_currency_name

    ordinary = set(word_file("common")["ordinary_words"].split())
    histories = get_global("territory_currencies").values()
    in_use = {code for history in histories for code, _, ended, tender in history if tender and not ended}
    for code in sorted(in_use):
        if code not in ordinary or (code == region.currency and region.language != "en"):
            yield "currency", code, code
            yield "sign", code, code
        for count in (None, 1, 2) if region.locale else ():
            if (name := get_currency_name(code, count, region.locale)) != code:
                yield "currency", code, name
    if region.locale and (symbol := region.locale.currency_symbols.get(region.currency or "")):
        yield "currency" if symbol[-1].isalpha() else "sign", region.currency, symbol


def _city_zones(own: dict[str, Any]) -> Iterator[Term]:
    from babel.core import get_global

    for zone in get_global("zone_territories") if "city_zone" in own else ():
        if not zone.startswith("Etc/"):
            yield "zone", zone, own["city_zone"].format(zone.rpartition("/")[2].replace("_", " "))


def _scales(region: Region) -> Iterator[Term]:
    """Words for thousands and millions after digits, as in `5 mila` and `5万`."""
    formats = region.locale.compact_decimal_formats.get("long", {}) if region.locale else {}
    for by_scale in formats.values():
        for scale, form in by_scale.items():
            if match := _SCALE(form.pattern):
                yield "short_scale", int(scale), match[1]


def _calendar(region: Region, own: dict[str, Any]) -> Iterator[Term]:
    """A `plain_` name stands alone. In a language with no file of ours, any name may be another word too."""
    if region.locale is None:
        return
    for category, names in (("month", region.locale.months), ("weekday", region.locale.days)):
        for context, width in product(("format", "stand-alone"), ("wide", "abbreviated")):
            for number, name in names[context][width].items():
                bare = name.rstrip(".").lower()
                if bare in own.get("never", ()):
                    continue
                yield category, number, bare
                if category == "weekday":
                    yield _before_number(own), number, bare
                if name != names[context]["wide"][number]:
                    yield category, number, f"{bare}."
                elif own and bare not in own.get("vague", ()):
                    yield f"plain_{category}", number, bare
