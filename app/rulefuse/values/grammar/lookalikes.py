"""Words that look like a value, where their context shows that they are none.

The words of a `no_date` are part of no date, time or period.
"""

from rulefuse.values.grammar.base import block, rule, same
from rulefuse.values.grammar.times import DayPart
from rulefuse.values.meanings import Clock, Number

block("no_date", "~name_lead plain_month !digits")  # my name is April
block("no_date", "~label numeral !month !meridiem !hour_mark")  # sort code 20-12-34
block("no_date", "~amount_lead ~at|until number", tentative=True)  # priced at 20
block("no_date", "~party hour ~day_part|part_lead")  # table for 6 tonight
block("no_date", "~for|sign digits ~month ~day", tentative=True)  # $20 March 3

block("date_in_context", "fraction ~unit|portion")  # 1/2 cup
block("date_in_context", "number modal subject")  # I ordered 3 may I return one
same("date_in_context", "~on|since|until|from|the it:date ~subject")

block("time_in_context", "~lasting duration", "duration ~duration_after", "part", "below_100")
block("time_in_context", "~from number to number", "step clock_to duration")

block("money_in_context", "count weight ~of !funds", "~weighing count weight")  # 2 pounds of apples
block("money_in_context", "~at|until hour short_meridiem", tentative=True)  # at 5p
block("duration_in_context", "year decade_mark")  # the 1990s
block(
    "number_in_context",
    "tens ~nth !unit",
    "hundreds and? tens ~nth !unit",
    "hundreds|round ~and? ~ordinal !unit",
)  # twenty-first


@rule("no_date", "~for hour ~day_part")
def _party(hour: Clock, day_part: DayPart) -> bool | None:
    """`for 2 tonight` counts people, and `for 7 tomorrow morning` is a time."""
    return (day_part.part in ("evening", "night") and hour.hours[0] <= 5) or None


@rule("no_date", "~in ~month digits !stop !ordinal_suffix !year")
def _count_after_month(digits: Number) -> bool | None:
    """`in May 3 payments failed`."""
    return digits.value <= 31 or None


@rule("no_date", "~from|between ~number ~to|and year")
def _range_of_numbers(number: Number) -> bool | None:
    """`from 1500 to 2000`."""
    return 100 <= number.value < 1900 or None
