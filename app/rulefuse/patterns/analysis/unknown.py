"""Finds the names in `after:` lines that are no intent. Only a project knows its intents, not a compiler."""

from collections.abc import Collection
from difflib import get_close_matches
from itertools import islice

from rulefuse.patterns import bounds
from rulefuse.patterns.syntax.after import intent_word, named_intents
from rulefuse.patterns.syntax.rule import Problem, excerpt
from rulefuse.patterns.syntax.source import Source

_MOST_GUESSES = 20


def unknown_intents(source: Source, taught: Collection[str]) -> list[Problem]:
    """`taught` are the intents that have examples."""
    ruled = (line.name for line in source.outline.rules if line.name and line.kind in ("decide", "hint"))
    intents = {*taught, *ruled}
    unknown = (
        (line, name, piece.start)
        for line in sorted(source.outline.of_intents())
        for name, piece in named_intents(line.pattern)
        if name not in intents
    )
    problems: list[Problem] = []
    for line, name, offset in islice(unknown, bounds.PROBLEMS):
        message = f"The project has no intent {excerpt(intent_word(name))}, so no answer will match it."
        if len(problems) < _MOST_GUESSES and (close := get_close_matches(name, intents, n=1)):
            message += f" Did you mean {intent_word(close[0])}?"
        problems.append(Problem(line.number, line.column + offset, message))
    return problems
