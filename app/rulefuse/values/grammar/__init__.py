"""One grammar for every language. A production applies where a language has words of its categories."""

from rulefuse.values.grammar import amounts, dates, fragments, lookalikes, numbers, periods, ranges, times
from rulefuse.values.grammar.base import GRAMMAR

__all__ = ["GRAMMAR", "amounts", "dates", "fragments", "lookalikes", "numbers", "periods", "ranges", "times"]
