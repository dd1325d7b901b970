"""The grammar that the other modules add their productions to."""

from rulefuse.values.chart import Grammar
from rulefuse.values.meanings import BLOCKED

GRAMMAR = Grammar()
rule, same = GRAMMAR.rule, GRAMMAR.same


def block(category: str, *patterns: str, tentative: bool = False) -> None:
    """In this context, the words are no value of the category."""
    rule(category, *patterns, tentative=tentative)(lambda: BLOCKED)
