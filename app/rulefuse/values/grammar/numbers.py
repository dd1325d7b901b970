"""Cardinal and ordinal numbers. Below `number`, the meanings are plain integers."""

from decimal import Decimal

from rulefuse.values.addresses import PHONE_DIGITS
from rulefuse.values.grammar.base import rule, same
from rulefuse.values.meanings import BLOCKED, Exact, Number

HALF = Decimal("0.5")
_MYRIADS = (10**4, 10**8)

same("below_100", "it:small|tens")
same("below_1000", "it:below_100|hundreds")
same("number", "it:digits|round")
same("ordinal", "it:nth", "~the it:ordinal")


@rule("below_100", "tens tens_and|dash? small:small|one", "small:small|one units_and tens")
@rule("ordinal", "tens small:nth", "tens tens_and small:nth", "small:small|one units_and tens:nth")
def tens_and_units(tens: int, small: int | str) -> int | None:
    return tens + small if isinstance(small, int) and tens >= 20 and 1 <= small <= 9 else None


@rule("below_100", "score tens_and? small:below_100|one")
def _counted_by_twenties(score: int, small: int) -> int | None:
    return score + small if 1 <= small <= 19 else None


@rule("ordinal", "tens:leading_nth small:nth")
def _ordinal_of_ordinals(tens: int, small: int) -> int | None:
    return tens + small if tens >= 10 and tens % 10 == 0 and small <= 9 and tens != 100 else None


@rule("hundreds", "count:below_100|one|article|couple? hundred")
def _hundreds(count: int | None) -> int | None:
    return 100 if count is None else 100 * count or None


@rule("below_1000", "hundreds and? rest:below_100|one !hundred")
@rule("ordinal", "hundreds and? rest:ordinal")
def _hundreds_and_rest(hundreds: int, rest: int) -> int | None:
    return hundreds + rest if 0 < rest < 100 else None


@rule("number", "value:below_1000|fraction")
@rule("lone_number", "value:one")
@rule("spelt_count", "value:below_1000")
def _spelt(value: Exact) -> Number:
    return Number(value)


@rule("round", "count:below_1000|one|article|couple|fraction scale")
def _spelt_scale(count: Exact, scale: int) -> Number:
    return Number(count * scale, scale=scale)


@rule(
    "grouped", "head:digits last:thousands_group", "head:digits middle:thousands_group last:thousands_group"
)
def _grouped(head: Number, middle: Decimal | None, last: Decimal) -> Number | None:
    """`12 500`, where a space is not the region's mark. Such a number needs support from its context."""
    if not 0 < len(head.digits) <= 3 or head.digits[0] == "0" or (middle and middle % 1):
        return None
    value = 1000 * (head.value if middle is None else 1000 * head.value + middle) + last
    return Number(value if value % 1 else int(value))


@rule("grouped", "head:digits whole_thousands")
def _grouped_millions(head: Number, whole_thousands: Decimal) -> Number | None:
    """In `1 500 000`, the last two groups are one atom."""
    return _grouped(head, whole_thousands, Decimal(0))


@rule(
    "grouped",
    "millions:round? count:digits|spelt_count? thousands_mark rest:thousands_group !unit !percent_sign",
)
@rule("loose_sum", "millions:round? count:digits|spelt_count? thousands_mark digits")
def _grouped_by_words(
    millions: Number | None, count: Number | None, rest: Decimal | None, digits: Number | None
) -> Number | None:
    """`3 mil 500`. With fewer than three digits at the end, it takes a currency."""
    thousands, last = 1000 * (count.value if count else 1), digits.value if digits else rest
    if not last or last >= 1000 or (millions and millions.scale <= thousands):
        return None
    value = (millions.value if millions else 0) + thousands + last
    return Number(value if value % 1 else int(value))


same("number", "it:grouped", tentative=True)
same("count_in_context", "~month|label ~digits it:digits")  # on March 3 500 people came


@rule("round", "quarters of? article? scale", "quarters:fraction of article|one? scale")
def _quarter_scale(quarters: Decimal, scale: int) -> Number:
    return Number(quarters * scale, scale=scale)


@rule("round", "scale")
def _bare_scale(scale: int) -> Number | None:
    return Number(scale, scale=scale) if scale == 1000 else None


@rule("round", "count:digits|decimal|round scale", "count:digits|spelt_count scale:short_scale")
def _scaled(count: Number, scale: int) -> Number | None:
    return Number(count.value * scale, scale=scale) if count.scale < scale else None


@rule("round", "thousands:round and? rest:below_1000 scale")
def _thousands_of(thousands: Number, rest: int, scale: int) -> Number | None:
    """`mil quinientos millones`."""
    return Number((thousands.value + rest) * scale, scale=scale) if thousands.scale == 1000 < scale else None


@rule("round", "count:digits plain_hundred")
def _digits_hundred(count: Number) -> Number | None:
    return Number(count.value * 100, scale=100) if count.value < 100 else None


@rule("round", "article? half of? article|one? scale", "count:below_100|one and_a_half scale")
@rule("round", "count:below_100|one|article scale and_a_half !scale")
def _half_scale(count: int | None, scale: int) -> Number:
    return Number(((count or 0) + HALF) * scale, scale=scale)


@rule("round", "count:digits scale and_a_half !scale")
def _digits_and_a_half(count: Number, scale: int) -> Number | None:
    return _half_scale(count.value, scale) if isinstance(count.value, int) else None


@rule("round", "one_scale and_a_half !scale !unit")
def _one_and_a_half(one_scale: int) -> Number:
    """`millón y medio`."""
    return _half_scale(1, one_scale)


@rule("number", "round and_:and? rest:number !scale !hundred !quarter !denominator")
@rule("number", "round and_:and rest:lone_number", tentative=True)
def _sum(round: Number, and_: str | None, rest: Number) -> Number | None:
    """Digits follow only after `and`: `3 hundred and 21`, but not `a thousand 50 times`. Or `3万5000`."""
    joined = and_ or not rest.digits or round.scale in _MYRIADS
    # In `two million and three fifths`, they are fifths of a million.
    fits = (1 if and_ else 0) <= rest.value < round.scale and rest.value and joined and round.scale > 12
    return Number(round.value + rest.value) if fits else None


@rule("ordinal", "round and? rest:ordinal")
def _large_ordinal(round: Number, rest: int) -> int | None:
    return int(round.value) + rest if rest < round.scale else None


@rule("decimals", "digit:small|oh rest:decimals?")
def _digit_by_digit(digit: int | str, rest: str | None) -> str | None:
    digit = digit if isinstance(digit, int) else 0
    return f"{digit}{rest or ''}" if digit <= 9 else None


@rule("decimal", "whole:number|lone_number point places:decimals|below_100", "whole:number point digits")
def _decimal(whole: Number, places: str | int | None, digits: Number | None) -> Number | None:
    tail = digits.digits if digits else str(places)
    return Number(Decimal(f"{whole.value}.{tail}")) if isinstance(whole.value, int) and tail else None


@rule("with_places", "whole:number|lone_number decimal_with places:number")
def _with_places(whole: Number, places: Number) -> Number | None:
    """`siete con cincuenta`; but `dos con tres` is seldom one number."""
    if not (isinstance(whole.value, int) and isinstance(places.value, int)) or not 10 <= places.value < 1000:
        return None
    return _decimal(whole, places.value, None) if bool(whole.digits) == bool(places.digits) else None


@rule("with_places", "whole:number|lone_number decimal_with places:decimals")
def _with_digits(whole: Number, places: str) -> Number | None:
    return _decimal(whole, places, None) if len(places) > 1 else None


same("number", "it:with_places", tentative=True)
same("number_in_context", "it:with_places|grouped ~currency|percent_sign !banknotes", "~sign it:grouped")
same("number_in_context", "it:loose_sum ~currency !banknotes")


@rule(
    "decimal",
    "whole:number|lone_number and_a_half",
    "whole:digits and? fraction:fraction|ratio",
    "whole:number|lone_number and|decimal_with fraction:fraction|quarters|one_part !unit",
)
def _mixed(whole: Number, fraction: Decimal | None) -> Number | None:
    plain = isinstance(whole.value, int) and whole.value > 0 and whole.scale == 1
    return Number(whole.value + (fraction or HALF)) if plain else None


same("number", "it:decimal")


@rule("number", "minus number")
@rule("number", "minus number:lone_number", tentative=True)
def _negative(number: Number) -> Number | None:
    return Number(-number.value) if number.value > 0 else None


@rule("decimals", "repeated decimals")
def _repeated_digit(repeated: int, decimals: str) -> str:
    return decimals[0] * (repeated - 1) + decimals


@rule("phone", "plus? decimals")
def _spoken_phone(plus: str | None, decimals: str) -> object:
    """As speech-to-text writes one. A longer row of digits, such as a card's number, holds none."""
    if len(decimals) < PHONE_DIGITS.start:
        return None
    return ("+" if plus else "") + decimals if len(decimals) in PHONE_DIGITS else BLOCKED


@rule("ordinal", "digits ordinal_suffix", "~the digits ordinal_dot")
def _ordinal_in_digits(digits: Number) -> int | None:
    return int(digits.value) if digits.digits else None
