"""What rules capture, before the merge chooses among it."""

import re
from collections.abc import Collection, Sequence

from rulefuse.patterns import Rule, RuleSet, Scan
from rulefuse.patterns.automata.nfa import Op
from rulefuse.patterns.matching.ruleset import Capture

Found = tuple[Rule, Capture]

_IMPLIED = Rule(0, None, "lookup", "", 0)
_BARE = re.compile(r"\(\?<[^>]+>\s*@[^\s()|]+(?:\s*\|\s*@[^\s()|]+)*\s*\)")


def captures(scan: Scan, lists: Sequence[str] = ()) -> list[Found]:
    """Those of every matching rule but the vetoes, whatever its intent; and the entries of `lists`."""
    found = [
        (match.rule, capture)
        for match in scan.matches
        if match.rule.mode != "veto"
        for capture in scan.captures(match)
    ]
    for name in lists:
        found += [(_IMPLIED, Capture(name, *entry, name)) for entry in scan.entries(name).values()]
    return found


def implied_lookups(rules: RuleSet, annotated: Collection[str]) -> list[str]:
    """A list that is named after an annotated entity is its lookup, with no rule to say so."""
    looked_up = {
        name
        for rule, compiled in zip(rules.rules, rules.compiled, strict=True)
        if is_bare(rule)
        for name in compiled.lists
    }
    return [name for name in annotated if name in rules.lists and name not in looked_up]


def is_bare(rule: Rule) -> bool:
    """Is it one capture of a list or a built-in value, wherever that stands?"""
    return rule is _IMPLIED or (rule.intent is None and _BARE.fullmatch(rule.pattern) is not None)


def capture_names(rules: RuleSet) -> set[str]:
    return {
        step.capture
        for compiled in rules.compiled
        if compiled.has_captures
        for step in compiled.automaton.nfa.steps
        if step.op == Op.OPEN
    }
