"""What authors write down: examples with their entity annotations, and the entries of word lists."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args

from rulefuse.errors import InvalidInput

ExampleOrigin = Literal["written", "traffic", "sample"]
"""An author wrote it, or labelled a real message that was picked for its doubt, or at random."""
ORIGINS: dict[str, ExampleOrigin] = {name: name for name in get_args(ExampleOrigin)}


@dataclass(frozen=True, slots=True)
class Mark:
    """An entity at `text[start:end]` of an example. `value` is what the words stand for."""

    name: str
    start: int
    end: int
    value: str | None = None
    role: str | None = None
    group: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}

    def overlaps(self, other: "Mark") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True, slots=True)
class Example:
    """An intent of None means out of scope. A test example is never trained on.

    In a file or an evaluation, examples with the same `conversation` are its turns, in order.
    """

    text: str
    intent: str | None
    test: bool = False
    entities: tuple[Mark, ...] = ()
    origin: ExampleOrigin = "written"
    conversation: str | None = None

    def to_json(self) -> dict[str, Any]:
        optional = {
            "test": self.test,
            "entities": [annotation.to_json() for annotation in self.entities],
            "origin": self.origin != "written" and self.origin,
            "conversation": self.conversation,
        }
        return {"text": self.text, "intent": self.intent} | {k: v for k, v in optional.items() if v}

    def updated(self, repeat: "Example") -> "Example":
        """A repeat may make it a test or a real message. Its annotations replace any that they overlap."""
        kept = [old for old in self.entities if not any(map(old.overlaps, repeat.entities))]
        origin = repeat.origin if self.origin == "written" else self.origin
        entities = in_order([*kept, *repeat.entities])
        return replace(self, test=self.test or repeat.test, entities=entities, origin=origin)

    def trimmed(self) -> "Example":
        """Without outer spaces, which nobody sees. The annotations stay on their words."""
        text = self.text.strip()
        if text == self.text:
            return self
        shift = len(self.text) - len(self.text.lstrip())
        moved = (
            replace(
                annotation, start=max(annotation.start - shift, 0), end=min(annotation.end - shift, len(text))
            )
            for annotation in self.entities
        )
        return replace(self, text=text, entities=in_order(moved))

    def reworded(self, text: str) -> "Example":
        """Each annotation moves with its words. One whose words are gone is an error, and never dropped."""
        annotations = []
        for annotation in self.entities:
            words = re.escape(self.text[annotation.start : annotation.end])
            before, after = ([m.start() for m in re.finditer(f"(?={words})", t)] for t in (self.text, text))
            if len(before) != len(after):
                raise InvalidInput(
                    f"The new text does not show where {annotation.name!r} now is. Send `entities` with it."
                )
            start = after[before.index(annotation.start)]
            annotations.append(
                replace(annotation, start=start, end=start + annotation.end - annotation.start)
            )
        return replace(self, text=text, entities=in_order(annotations))


@dataclass(frozen=True, slots=True)
class Entry:
    """One entry of a word list. The value and each synonym match, and all yield the value."""

    value: str
    synonyms: tuple[str, ...] = ()


def in_order(annotations: Iterable[Mark]) -> tuple[Mark, ...]:
    """From left to right, each once."""
    return tuple(
        sorted(dict.fromkeys(annotations), key=lambda annotation: (annotation.start, -annotation.end))
    )


def distinct(examples: Iterable[Example]) -> list[Example]:
    """Each pair of text and intent once, where it first stood, and as no conversation's turn."""
    found: dict[tuple[str, str | None], Example] = {}
    for example in examples:
        pair = example.text, example.intent
        if example.conversation:
            example = replace(example, conversation=None)
        found[pair] = found[pair].updated(example) if pair in found else example
    return list(found.values())
