"""Cardinal and ordinal numbers. Below `number`, the meanings are plain integers."""

from decimal import Decimal

from rulefuse.values.grammar.base import rule, same
from rulefuse.values.meanings import Exact, Number

HALF = Decimal("0.5")
_MYRIADS = (10**4, 10**8)

same("below_100", "it:small|tens")
same("below_1000", "it:below_100|hundreds")
same("number", "it:digits|round")
same("ordinal", "it:nth", "~the it:ordinal")


@rule("below_100", "tens tens_and? small:small|one", "small:small|one units_and tens")
@rule("ordinal", "tens small:nth", "tens tens_and small:nth", "small:small|one units_and tens:nth")
def _tens_and_units(tens: int, small: int | str) -> int | None:
    return tens + small if isinstance(small, int) and tens >= 20 and 1 <= small <= 9 else None


@rule("below_100", "score tens_and? small:below_100|one")
def _counted_by_twenties(score: int, small: int) -> int | None:
    return score + small if 1 <= small <= 19 else None


@rule("ordinal", "tens:nth small:nth")
def _ordinal_of_ordinals(tens: int, small: int) -> int | None:
    return tens + small if tens >= 10 and tens % 10 == 0 and small <= 9 and tens != 100 else None


@rule("hundreds", "count:below_100|one|article? hundred")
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


@rule("round", "count:below_1000|one|article|fraction scale")
def _spelt_scale(count: Exact, scale: int) -> Number:
    return Number(count * scale, scale=scale)


@rule("fraction", "count:small denominator")
def _fraction(count: int, denominator: int) -> Decimal | None:
    return Decimal(count) / denominator if 0 < count < denominator else None


@rule("quarters", "count:small|one|article? quarter")
def _quarters(count: int | None) -> Decimal | None:
    return _fraction(1 if count is None else count, 4)


@rule("round", "quarters of? article? scale")
def _quarter_scale(quarters: Decimal, scale: int) -> Number:
    return Number(quarters * scale, scale=scale)


@rule("round", "scale")
def _bare_scale(scale: int) -> Number | None:
    return Number(scale, scale=scale) if scale == 1000 else None


@rule("round", "count:digits|decimal|round scale", "count:digits|spelt_count scale:short_scale")
def _scaled(count: Number, scale: int) -> Number | None:
    return Number(count.value * scale, scale=scale) if count.scale < scale else None


@rule("round", "count:digits plain_hundred")
def _digits_hundred(count: Number) -> Number | None:
    return Number(count.value * 100, scale=100) if count.value < 100 else None


@rule("round", "half article|one? scale", "count:below_100|one and_a_half scale")
@rule("round", "count:below_100|one|article scale and_a_half !scale")
def _half_scale(count: int | None, scale: int) -> Number:
    return Number(((count or 0) + HALF) * scale, scale=scale)


@rule("round", "count:digits scale and_a_half !scale")
def _digits_and_a_half(count: Number, scale: int) -> Number | None:
    return _half_scale(count.value, scale) if isinstance(count.value, int) else None


@rule("number", "round and_:and? rest:number !scale !hundred !quarter !denominator")
def _sum(round: Number, and_: str | None, rest: Number) -> Number | None:
    """Digits follow only after `and`: `3 hundred and 21`, but not `a thousand 50 times`. Or `3万5000`."""
    joined = and_ or not rest.digits or round.scale in _MYRIADS
    fits = 0 < rest.value < round.scale and joined and round.scale > 12
    return Number(round.value + rest.value) if fits else None


@rule("ordinal", "round and? rest:ordinal")
def _large_ordinal(round: Number, rest: int) -> int | None:
    return int(round.value) + rest if rest < round.scale else None


@rule("decimals", "digit:small|oh rest:decimals?")
def _digit_by_digit(digit: int | str, rest: str | None) -> str | None:
    digit = digit if isinstance(digit, int) else 0
    return f"{digit}{rest or ''}" if digit <= 9 else None


@rule("decimal", "whole:number point places:decimals|below_100", "whole:number point digits")
def _decimal(whole: Number, places: str | int | None, digits: Number | None) -> Number | None:
    tail = digits.digits if digits else str(places)
    return Number(Decimal(f"{whole.value}.{tail}")) if isinstance(whole.value, int) and tail else None


@rule(
    "decimal",
    "whole:number and_a_half",
    "whole:digits and? fraction",
    "whole:number and fraction:fraction|quarters !unit",
)
def _mixed(whole: Number, fraction: Decimal | None) -> Number | None:
    plain = isinstance(whole.value, int) and whole.value > 0 and whole.scale == 1
    return Number(whole.value + (fraction or HALF)) if plain else None


same("number", "it:decimal")


@rule("number", "minus number")
def _negative(number: Number) -> Number | None:
    return Number(-number.value) if number.value > 0 else None


@rule("ordinal", "digits ordinal_suffix", "~the digits ordinal_dot")
def _ordinal_in_digits(digits: Number) -> int | None:
    return int(digits.value) if digits.digits else None
