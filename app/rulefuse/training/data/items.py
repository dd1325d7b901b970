"""A sentence to learn from, as words with its labels and its marked values, and the edits that keep both."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rulefuse.data.example import Mark
from rulefuse.text import Token

Words = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Span:
    """A mark over words `first` to `last`, last excluded."""

    name: str
    first: int
    last: int
    role: str | None = None
    group: str | None = None


@dataclass(frozen=True, slots=True)
class Item:
    """One of `labels` is right; none means out of scope."""

    words: Words
    labels: tuple[int, ...]
    spans: tuple[Span, ...] = ()

    def spliced(self, first: int, last: int, words: Words) -> "Item":
        """With other words for `first` to `last`. A span around those is resized; one inside is gone."""
        growth = len(words) - (last - first)
        spans = []
        for span in self.spans:
            if span.last <= first:
                spans.append(span)
            elif span.first >= last:
                spans.append(replace(span, first=span.first + growth, last=span.last + growth))
            elif span.first <= first and last <= span.last and span.last + growth > span.first:
                spans.append(replace(span, last=span.last + growth))
        return Item(self.words[:first] + words + self.words[last:], self.labels, tuple(spans))

    def unmarked(self) -> list[int]:
        """The places of the words outside every span."""
        marked = {i for span in self.spans for i in range(span.first, span.last)}
        return [i for i in range(len(self.words)) if i not in marked]


def spans_of(marks: Iterable[Mark], tokens: Sequence[Token]) -> tuple[Span, ...]:
    """A mark takes in every word that it touches, and is left out if it touches none."""
    spans = []
    for mark in marks:
        if inside := [
            i for i, token in enumerate(tokens) if token.end > mark.start and token.start < mark.end
        ]:
            spans.append(Span(mark.name, inside[0], inside[-1] + 1, mark.role, mark.group))
    return tuple(spans)
