"""What a language tag says of numbers, dates and money, from the Unicode CLDR by way of Babel."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale


@dataclass(frozen=True, slots=True)
class Region:
    language: str
    country: str | None
    """That of the tag or, for a bare language, the one where it is most used."""
    currency: str | None
    decimal_comma: bool
    month_first: bool
    """In `3/4`."""
    month_first_with_year: bool
    """In `3/4/2022`."""
    locale: "Locale | None"


def region_of(tag: str) -> Region:
    # Only a project that uses built-in values loads Babel.
    from babel import Locale, UnknownLocaleError
    from babel.core import get_global
    from babel.numbers import get_territory_currencies

    language, *rest = tag.replace("_", "-").lower().split("-")
    likely = get_global("likely_subtags").get(language, "").split("_")[2:]
    country = next((part.upper() for part in [*rest, *likely] if len(part) == 2 or part.isdigit()), None)
    currency = next(iter(get_territory_currencies(country)), None) if country else None
    for name in (f"{language}_{country}", language):
        with suppress(UnknownLocaleError, ValueError):
            locale = Locale.parse(name)
            decimal_comma = locale.number_symbols["latn"]["decimal"] == ","
            # A pattern that starts with the year says nothing of a date that ends with it.
            patterns = [locale.date_formats[width].pattern for width in ("short", "long")]
            order = next((p for p in patterns if p.index("y") > p.index("d")), None)
            month_first = order is None or order.index("M") < order.index("d")
            return Region(
                language=locale.language,
                country=country,
                currency=currency,
                decimal_comma=decimal_comma,
                month_first=month_first,
                # Where all start with it, Europe falls back on its neighbours' order, and Asia on America's.
                month_first_with_year=month_first and not (order is None and decimal_comma),
                locale=locale,
            )
    return Region(language, country, currency, False, False, False, None)
