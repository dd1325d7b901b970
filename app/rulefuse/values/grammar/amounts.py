"""Percentages, money and durations."""

from decimal import Decimal

from rulefuse.values.grammar.base import rule, same
from rulefuse.values.grammar.numbers import HALF
from rulefuse.values.meanings import SECONDS, Duration, Exact, Money, Number

same("percent", "it:number|with_places percent_sign")
same("count", "it:number")


@rule("count", "value:one|article")
@rule("rough_count", "value:couple")
def _count(value: int) -> Number:
    return Number(value)


@rule("money", "currency:sign amount:number", "amount:number currency:sign !digits", "amount:number currency")
@rule("money", "amount:count currency", tentative=True)  # not `a euro account`
@rule("money", "amount:round of currency", "sign amount:number currency")
@rule("money", "amount:digits no_cents currency:currency|sign")
@rule("money", "currency:sign amount:grouped", "amount:grouped currency:sign !digits")
@rule("money", "amount:with_places|grouped|loose_sum currency !banknotes")
@rule("amount_in_context", "~month|label|at ~digits amount:digits currency")  # on March 3 500 dollars
@rule("amount_in_context", "~digits amount:digits currency ~banknotes")
@rule("amount_in_context", "amount:digits currency:sign ~digits ~sign !digits")  # 10 $ 30 $
def _money(amount: Number, currency: str) -> Money:
    return Money(amount.value, currency)


@rule("money", "currency:sign amount:digits money_scale")
@rule("money", "amount:digits money_scale of? currency:currency|sign")
@rule("money", "amount:digits currency money_scale:scale !currency")
def _abbreviated(amount: Number, money_scale: int, currency: str) -> Money:
    return Money(amount.value * money_scale, currency)


@rule("money", "amount:count cent")
def _cents(amount: Number, cent: str) -> Money:
    return Money(Decimal(amount.value) / 100, cent)


@rule("money", "money and|with|comma? cents:count cent", "money and cents:digits hundred")
def _with_cents(money: Money, cents: Number) -> Money | None:
    fits = isinstance(money.value, int) and money.value >= 0 and 0 < cents.value < 100
    return money._replace(value=money.value + Decimal(cents.value) / 100) if fits else None


@rule("money", "amount:count currency and_a_half !unit !scale", "half article|one? currency")
def _half_more(amount: Number | None, currency: str) -> Money:
    return Money((amount.value if amount else 0) + HALF, currency)


@rule("money", "amount:spelt_count|lone_number|round currency and cents:spelt_count", tentative=True)
@rule("money", "amount:count currency with? cents:number", tentative=True)
@rule("money", "amount:digits currency and cents:digits ~closing")
def _cents_unnamed(amount: Number, currency: str, cents: Number) -> Money | None:
    spelt_alike = bool(amount.digits) == bool(cents.digits) and isinstance(cents.value, int)
    return _with_cents(Money(amount.value, currency), cents) if spelt_alike and cents.value >= 10 else None


@rule("money", "minus money")
def _debt(money: Money) -> Money | None:
    return money._replace(value=-money.value) if money.value > 0 else None


@rule("duration", "count:count|rough_count|with_places more? unit")
def _duration(count: Number, unit: str) -> Duration | None:
    return Duration.of(count.value, unit) if count.value >= 0 else None


@rule("duration", "count:number|lone_number part")
def _one_night(count: Number, part: str) -> Duration | None:
    """The plural is a unit. `8 night` is a time."""
    return Duration.of(1, "day") if (count.value, part) == (1, "night") else None


@rule("duration", "all unit")
def _whole(unit: str) -> Duration:
    return Duration.of(1, unit)


@rule("duration", "count? fixed_duration")
def _fixed(count: Number | None, fixed_duration: int) -> Duration | None:
    return _duration(Number(fixed_duration // 60 * (count.value if count else 1)), "minute")


@rule("duration", "count? fortnight")
def _fortnights(count: Number | None) -> Duration | None:
    return _duration(Number(2 * (count.value if count else 1)), "week")


@rule("duration", "article|one? half article|one? unit")
def _half(unit: str) -> Duration:
    return Duration.of(HALF, unit)


@rule("duration", "count? quarter of? article|one? unit")
def _quarters(count: Number | None, unit: str) -> Duration | None:
    quarters: Exact = count.value if count else 1
    return Duration.of(15 * quarters, "minute") if unit == "hour" and 1 <= quarters <= 3 else None


@rule("duration", "count? unit and_a_half")
def _and_a_half(count: Number | None, unit: str) -> Duration | None:
    return _duration(Number((count.value if count else 1) + HALF), unit)


@rule("duration", "count:number|lone_number and quarters unit")
def _and_quarters(count: Number, quarters: Decimal, unit: str) -> Duration | None:
    return _duration(Number(count.value + quarters), unit)


@rule("duration", "count unit and quarters !of !unit !room_kind")
def _quarters_last(count: Number, quarters: Decimal, unit: str) -> Duration | None:
    """In `2 días y tres cuartos`, they are rooms."""
    return _and_quarters(count, quarters, unit) if unit == "hour" or quarters < HALF else None


@rule("duration", "count unit bare_quarters !unit")
def _bare_quarters(count: Number, bare_quarters: int, unit: str) -> Duration | None:
    """`deux heures trois quarts`."""
    return _and_quarters(count, Decimal(bare_quarters) / 60, unit) if unit == "hour" else None


@rule("duration", "large:duration comma? and? small:duration")
def _sum(large: Duration, small: Duration) -> Duration | None:
    if small.total >= SECONDS[large.unit]:
        return None
    return Duration(
        large.months + small.months, large.days + small.days, large.seconds + small.seconds, small.unit
    )


@rule("duration", "count unit minutes:digits short_minute")
@rule("duration", "count unit minutes:digits|spelt_count", tentative=True)
def _minutes_unnamed(count: Number, unit: str, minutes: Number, short_minute: str | None) -> Duration | None:
    fits = (
        unit == "hour"
        and (len(minutes.digits) == 2 or minutes.value >= 10 or short_minute)
        and minutes.value in range(60)
        and count.value >= 0
    )
    return Duration.of(60 * count.value + minutes.value, "minute") if fits else None
