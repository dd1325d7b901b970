"""Word-level patterns: parse, compile to minimal DFAs, match, capture and sample."""

from rulefuse.data.answer import ENTITY_MODES, Mode
from rulefuse.patterns.compile import compile_rules, load_rules
from rulefuse.patterns.matching.near import NearMiss, near_misses
from rulefuse.patterns.matching.ruleset import Match, RuleSet, Scan
from rulefuse.patterns.matching.sampling import sample
from rulefuse.patterns.matching.wordlist import WordList
from rulefuse.patterns.syntax.after import intent_word
from rulefuse.patterns.syntax.lex import is_name, quote
from rulefuse.patterns.syntax.rule import Problem, Rule, RuleError
from rulefuse.patterns.syntax.source import Source, header

__all__ = [
    "ENTITY_MODES",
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
    "intent_word",
    "is_name",
    "load_rules",
    "near_misses",
    "quote",
    "sample",
]
