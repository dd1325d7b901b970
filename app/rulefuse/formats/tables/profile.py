"""What the cells of one column are like."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from rulefuse.text.tokenizer import tokenize


@dataclass(frozen=True, eq=False)
class Column:
    """`top` is its cell in the first row, and `values` are a sample of the filled cells below."""

    index: int
    top: str
    values: list[str]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.values)

    @property
    def repeats(self) -> bool:
        return 0 < len(self.counts) <= 0.8 * len(self.values)

    @cached_property
    def worded(self) -> bool:
        """Not numbers or dates."""
        return self.share(r"^(?!\d+[-/.]\d+[-/.]\d).*?([^\W\d_]{2}|[^\0-\x7f])") > 0.25

    @property
    def names(self) -> bool:
        """Short, and not written as sentences are."""
        return self.share(r"^.{61}|[.?!]$") <= 0.2

    @cached_property
    def sentences(self) -> bool:
        return 5 * sum(map(is_sentence, self.values[:200])) >= len(self.values[:200]) > 0

    def share(self, pattern: str) -> float:
        return sum(bool(re.search(pattern, value[:200])) for value in self.values) / max(len(self.values), 1)


def is_sentence(text: str) -> bool:
    """Three words besides names, or a question. Chinese and its like have a token for each character."""
    plain = re.sub(r"(?<= )[A-Z]\w*", "", text[:200])
    long = len(plain.split()) > 2 or (not plain.isascii() and len(tokenize(plain)) > 4)
    return long or text.endswith(tuple("?!？！。"))
