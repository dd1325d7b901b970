"""A rule, and what can be wrong with one."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from rulefuse.data.answer import Mode
from rulefuse.errors import InvalidInput


@dataclass(frozen=True, slots=True)
class Rule:
    id: int
    intent: str | None
    mode: Mode
    pattern: str
    line: int
    only_for: str | None = None
    """The intent of a `local lookup:`, which takes no part in deciding it."""


@dataclass(frozen=True, slots=True, order=True)
class Problem:
    """Lines and columns count from 1, columns in code points."""

    line: int
    column: int
    message: str


@dataclass(frozen=True, slots=True)
class PastedRegex(Problem):
    """`pattern` means the same as the line from `start` (a column) on, and can take its place."""

    pattern: str
    start: int


class RuleError(InvalidInput):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(sorted(problems, key=lambda p: (p.line, p.column, p.message)))
        first, others = self.problems[0], len(self.problems) - 1
        super().__init__(
            f"Line {first.line}, column {first.column}: {first.message}"
            + (f" ({others} more in this file.)" if others else ""),
            errors=[asdict(problem) for problem in self.problems],
        )


class Mistake(Exception):
    """A fault at `offset` in one pattern; the compiler knows the line."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.offset = offset


def excerpt(text: str) -> str:
    """The author's text, fit to stand in a message."""
    short = text if len(text) <= 60 else text[:57] + "..."
    return short.encode(errors="replace").decode().replace("\0", "?")
