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
            symbols, order = locale.number_symbols["latn"], locale.date_formats["short"].pattern
            return Region(
                language=locale.language,
                country=country,
                currency=currency,
                decimal_comma=symbols["decimal"] == ",",
                month_first=order.index("M") < order.index("d"),
                locale=locale,
            )
    return Region(language, country, currency, False, False, None)
