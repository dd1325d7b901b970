"""One grammar for every language. A production applies where a language has words of its categories."""

from rulefuse.values.grammar import (
    amounts,
    dates,
    fractions,
    fragments,
    lookalikes,
    numbers,
    offsets,
    periods,
    portions,
    ranges,
    times,
)
from rulefuse.values.grammar.base import GRAMMAR

__all__ = [
    "GRAMMAR",
    "amounts",
    "dates",
    "fractions",
    "fragments",
    "lookalikes",
    "numbers",
    "offsets",
    "periods",
    "portions",
    "ranges",
    "times",
]
