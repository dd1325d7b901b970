"""What the cells of one column are like."""

import re
from dataclasses import dataclass
from functools import cached_property

from rulefuse.text.tokenizer import tokenize


@dataclass(frozen=True, eq=False)
class Column:
    """`top` is its cell in the first row, and `values` are a sample of the filled cells, but for a header."""

    index: int
    top: str
    values: list[str]

    @cached_property
    def spare(self) -> int:
        """How many values repeat an earlier one."""
        return len(self.values) - len(set(self.values))

    @property
    def repeats(self) -> bool:
        return 5 * self.spare >= len(self.values) > 0

    @cached_property
    def worded(self) -> bool:
        """Not numbers or dates."""
        return self.share(r"^(?!\d+[-/.]\d+[-/.]\d).*?([^\W\d_]|[^\0-\x7f])") > 0.25

    def labels(self, texts: "Column") -> bool:
        """Whether these are names that repeat more than the texts do: short, and not written as sentences."""
        fewer = len(set(self.values)) < len(set(texts.values))
        return self.repeats and fewer and self.share(r"^.{61}|[.?!]$") <= 0.2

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
