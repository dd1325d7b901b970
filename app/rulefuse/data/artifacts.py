"""Plain values that pass between the layers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Files = Mapping[str, bytes]
"""A bundle, by file name. The store keeps each distinct content once, however many bundles hold it."""

Progress = Callable[[float, str], None]
"""Called with the share done, from 0 to 1, and the name of the stage."""


@dataclass(frozen=True, slots=True)
class Example:
    """An intent of None means out of scope. A test example is never trained on."""

    text: str
    intent: str | None
    test: bool = False


@dataclass(frozen=True, slots=True)
class Entry:
    """One entry of a word list. The value and each synonym match, and all yield the value."""

    value: str
    synonyms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trained:
    """A model's files, and a JSON report of how its training went."""

    files: Files
    report: dict[str, Any]
