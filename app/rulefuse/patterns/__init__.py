"""Word-level patterns: parse, compile to minimal DFAs, match, capture and sample."""

from rulefuse.patterns.compile import compile_rules
from rulefuse.patterns.lex import is_name, quote
from rulefuse.patterns.near import NearMiss, near_misses
from rulefuse.patterns.rule import Mode, Problem, Rule, RuleError
from rulefuse.patterns.ruleset import Entity, Match, RuleSet, Scan
from rulefuse.patterns.sampling import sample
from rulefuse.patterns.source import Source, header
from rulefuse.patterns.wordlist import WordList

__all__ = [
    "Entity",
    "Match",
    "Mode",
    "NearMiss",
    "Problem",
    "Rule",
    "RuleError",
    "RuleSet",
    "Scan",
    "Source",
    "WordList",
    "compile_rules",
    "header",
    "is_name",
    "near_misses",
    "quote",
    "sample",
]
