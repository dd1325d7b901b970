"""Fractions in words: `three quarters`, `tres veinteavos`, `one over three`."""

from decimal import Decimal

from rulefuse.values.grammar.base import rule
from rulefuse.values.grammar.numbers import HALF, tens_and_units
from rulefuse.values.meanings import Number


@rule("fraction", "count:below_100|one dash? denominator")
def _fraction(count: int, denominator: int) -> Decimal | None:
    """`twenty fifths` may lack its count, `dos segundos` are seconds, and `dos cuartos` rooms."""
    unclear = count >= 20 and count % 10 == 0 and denominator < 10
    rooms = denominator == 4 and count not in (1, 3)
    return Decimal(count) / denominator if count and denominator > 2 and not (unclear or rooms) else None


@rule("number_in_context", "hundreds and? tens tens_and small denominator", "tens tens_and small denominator")
def _long_count(hundreds: int | None, tens: int, small: int, denominator: int) -> Number | None:
    """`treinta y dos quintos` is not thirty and two fifths."""
    count = tens_and_units(tens, small)
    return Number(Decimal((hundreds or 0) + count) / denominator) if count and denominator > 2 else None


@rule("denominator", "tens small:denominator", "tens tens_and small:denominator")
def _two_word_denominator(tens: int, small: int) -> int | None:
    return tens_and_units(tens, small)


@rule("denominator", "count:below_1000 denominator_suffix")
def _suffixed_denominator(count: int) -> int | None:
    """`onze avos`, but not `dois avós`."""
    return count if count > 4 else None


@rule("denominator", "count:below_1000 denominator")
def _large_denominator(count: int, denominator: int) -> int | None:
    return count * denominator if denominator >= 1000 else None


@rule("one_part", "count:small|one|article denominator:ordinal|single_part")
def _one_part(count: int, denominator: int) -> Decimal | None:
    return _fraction(count, denominator) if count == 1 else None


@rule("number", "count:small dash? denominator:ordinal", tentative=True)
@rule("number", "count:small denominator:nth ~of", "count:one denominator:single_part")
def _one_nth(count: int, denominator: int) -> Number | None:
    """But `one third party` is no fraction."""
    return Number(part) if (part := _one_part(count, denominator)) else None


@rule("fraction", "count:small half")
def _one_half(count: int) -> Decimal | None:
    return HALF if count == 1 else None


@rule("quarters", "count:small|one|article? quarter")
def _quarters(count: int | None) -> Decimal | None:
    return _fraction(1 if count is None else count, 4)


@rule("number", "count:small quarter")
def _three_quarters(count: int) -> Number | None:
    return Number(part) if (part := _quarters(count)) else None


@rule("count_in_context", "~room_lead|shift count:small ~quarter", "count:small ~quarter ~room_kind")
def _rooms(count: int) -> Number:
    return Number(count)


@rule("number", "count:below_100 halves", tentative=True)
def _halves(count: int) -> Number | None:
    return Number(count * HALF) if count % 2 else None


@rule("number", "above:number|lone_number over below:number", tentative=True)
def _over(above: Number, below: Number) -> Number | None:
    """`120 over 80` is two numbers."""
    proper = isinstance(above.value, int) and isinstance(below.value, int) and 0 < above.value < below.value
    return Number(Decimal(above.value) / below.value) if proper else None


@rule("number", "minus ratio")
def _negative_ratio(ratio: Decimal) -> Number:
    return Number(-ratio)
