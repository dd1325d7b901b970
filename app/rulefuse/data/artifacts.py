"""Models as files, and the progress of making them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

Files = Mapping[str, bytes]
"""A bundle, by file name. The store keeps each distinct content once, however many bundles hold it."""

Progress = Callable[[float, str], None]
"""Called with the share done, from 0 to 1, and the name of the stage."""


ModelKind = Literal["intent", "sequence"]


class ModelKey(NamedTuple):
    """Which of a project's models is meant. Only sequence models have names."""

    kind: ModelKind
    name: str = ""

    @classmethod
    def from_format_1(cls, name: str) -> Self:
        """Format 1 stored no kind."""
        return cls("sequence" if name else "intent", name)


INTENT_MODEL = ModelKey("intent")


@dataclass(frozen=True)
class Trained:
    """A model's files, and a JSON report of how its training went."""

    files: Files
    report: dict[str, Any]


def no_progress(done: float, stage: str) -> None:
    """A `Progress` for callers that do not follow it."""


def part_of(progress: Progress, index: int, parts: int, prefix: str = "") -> Progress:
    """The `Progress` of one of so many equal parts of the work."""
    return lambda done, stage: progress((index + done) / parts, prefix + stage)
