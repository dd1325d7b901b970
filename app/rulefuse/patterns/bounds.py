"""The compiler's limits. docs/reference/rules.md lists the main ones."""

from dataclasses import dataclass

from rulefuse.patterns.syntax.rule import Mistake

FILE_CHARS = 5_000_000
LINE_CHARS = 200_000
PROBLEMS = 1_000
NESTING = 40
REPEAT = 100
SIZE = 20_000
"""Parts of a rule, once its definitions and repeats are written out."""
DEFINITIONS_SIZE = 500_000
REGEXES = 10
"""Open-ended /.../ in a rule: k of them can split words into 2^k classes."""
REGEX_CHARS = 1_000
REGEX_SIZE = 1_000
REGEX_UNICODE_CLASSES = 100
CHARACTER_SETS = 500
"""Different [...] in a file: one such as [\\w-] takes milliseconds to read."""
LISTS = 12
STATES = 20_000
ENTRY_WORDS = 100

# Work is counted in steps of about a microsecond, not timed, so that a file compiles everywhere or nowhere.
RULE_WORK = 1_000_000
FILE_WORK = 30_000_000
FILE_EXCESS_WORK = 2_000_000
"""Shared by the rules that cost far more than their length explains."""


class TooComplex(Mistake):
    def __init__(self) -> None:
        super().__init__(
            f"This rule's automaton is too large (the limit is {STATES:,} states). A gap of fixed length, "
            "such as .{40}, doubles it with each word: write .{0,40} or .* instead. Otherwise use fewer or "
            "shorter gaps or fewer different word lists, start the rule with ^, split it, or move long "
            "alternatives into a word list."
        )


@dataclass
class Work:
    """The steps spent on one rule."""

    done: int = 0

    def spend(self, steps: int) -> None:
        self.done += steps
        if self.done > RULE_WORK:
            raise TooComplex
