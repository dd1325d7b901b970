"""Built-in values: numbers, money, dates, times, durations and addresses in a message, and what they mean."""

from rulefuse.values.digits import IN_DIGITS
from rulefuse.values.find import KINDS, Value, find_values
from rulefuse.values.resolve import Resolved, in_digits, local_time, resolve, whole_number
from rulefuse.values.wordfiles import leads_of, samples_of

__all__ = [
    "IN_DIGITS",
    "KINDS",
    "Resolved",
    "Value",
    "find_values",
    "in_digits",
    "leads_of",
    "local_time",
    "resolve",
    "samples_of",
    "whole_number",
]
