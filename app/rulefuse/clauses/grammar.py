"""Compiles a language's rule file, which says how its clauses are joined and what each kind looks like.

The file is in the users' own rule language, with the name of a section where they have an intent's.
It is compiled when its language is first used, in about 0.1 s.

The rules see one clause or, for cuts, the words between two punctuation marks. Contractions and typos are
first written out as `[spelling]` in the language's TOML file says, and missing accents are restored. A veto
cancels its section for all those words. A match means:

conjunction, transition  the captured words part two clauses; a transition ("and then") as a full stop does
opening                  a clause begins at the capture, unless a `link` word comes before it
continuation             what follows a comma is no clause of its own
negation, denial         a wish or order, or a statement, is negated from the match or capture onwards
hypothetical, question,  the clause is of that kind, and the match begins with the asking word.
report                   `question?` counts only before a question mark
request                  the clause is phrased as a request or a question, and not as a statement
order, enquiry           an example asks for an action, or for information
undoing, keeping         the words speak of ending something, or of going on with it
ignored                  no rule sees this word
negator, cue             every negation holds one of these words. Negators also mark intents such as `deny`
command                  with `multiple`, a request may begin at this verb with nothing to set it off
light                    this word does not say what is negated
"""

from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache, reduce
from importlib.resources import files
from operator import or_
from typing import TypeVar

from rulefuse.patterns import RuleSet, Source, compile_rules
from rulefuse.text.accents import plain_spellings
from rulefuse.text.languages import language, phrases
from rulefuse.text.tokenizer import Token

T = TypeVar("T")
Span = tuple[int, int]
"""From one token up to another."""

_WORD_LISTS = ("ignored", "negator", "cue", "light", "command", "link")
_INQUIRING = ("hypothetical", "question", "report")
_REMEMBERED_WORDS, _LONGEST_REMEMBERED, _REMEMBERED_PHRASES = 20_000, 40, 1_000


class _ByWord(dict[str, T]):
    """Remembers a function of one word. It is on the path of every message, and `lru_cache` is slower."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, word: str) -> T:
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        found = self._function(word)
        if len(word) <= _LONGEST_REMEMBERED:
            self[word] = found
        return found


class Sections:
    """Some sections of the file, which are searched together. A veto counts for all the words searched."""

    def __init__(self, whole: RuleSet, names: Collection[str]) -> None:
        chosen = [pair for pair in zip(whole.rules, whole.compiled, strict=True) if pair[0].intent in names]
        self.rules = RuleSet([rule for rule, _ in chosen], [one for _, one in chosen], {}, whole.language)

    def bits(self, names: Collection[str]) -> int:
        """One for each rule of these sections but the vetoes."""
        rules = enumerate(self.rules.rules)
        return sum(1 << place for place, rule in rules if rule.intent in names and rule.mode != "veto")

    def find(self, words: Sequence[Token]) -> dict[str, list[Span]]:
        """By section: what its rules capture or, of a rule without captures, its leftmost match."""
        scan = self.rules.scan(words)
        vetoed = {match.rule.intent for match in scan.matches if match.rule.mode == "veto"}
        found: dict[str, list[Span]] = {}
        for match in scan.matches:
            if match.rule.intent and match.rule.intent not in vetoed:
                spans = [(capture.start, capture.end) for capture in scan.captures(match)]
                whole = words[match.first].start, words[match.last - 1].end
                found.setdefault(match.rule.intent, []).extend(spans or [whole])
        return found


class Grammar:
    def __init__(self, code: str) -> None:
        text = files("rulefuse.text.languages").joinpath(f"{code}.rules").read_text(encoding="utf-8")
        whole = compile_rules(Source().replace(text), {}, code)
        self.cuts = Sections(whole, ["conjunction", "transition", "continuation", "opening"])
        self.marks = Sections(whole, ["request", "negation", "denial", *_INQUIRING, "question?"])
        self.traits = Sections(whole, ["order", "enquiry", "checking", "undoing", "keeping"])
        self._ignored, negators, cues, light, self.commands, self.links = (
            _named(Sections(whole, [name]).rules) for name in _WORD_LISTS
        )
        self.light = light | negators | cues
        self._spellings = _spellings(code, _named(whole))
        self.negators, self.cues = self._typed(negators), self._typed(negators | cues)
        """As tokens. No negation is looked for in a message without a cue."""
        self.spelt = _ByWord(self._spell)
        """The words that the rules see for a token."""
        self.is_order = lru_cache(_REMEMBERED_PHRASES)(self._is_order)
        self._index = self.marks.rules.prefilter
        self._needs = _ByWord(lambda word: self._index.look_up(self.spelt[word])[0]).__getitem__
        self._inquiring = self.marks.bits(_INQUIRING), self.marks.bits([*_INQUIRING, "question?"])

    def may_inquire(self, words: Sequence[str], has_mark: bool) -> bool:
        """Are the words there that some question, hypothetical or report needs? It asks only the index."""
        met = reduce(or_, map(self._needs, words), 0)
        return bool(self._index.candidates(met) & self._inquiring[has_mark])

    def words(self, tokens: Sequence[Token], first: int, last: int) -> list[Token]:
        """These tokens as the rules see them. Each word's `start` and `end` count tokens."""
        spelt = self.spelt
        return [Token(word, at, at + 1) for at in range(first, last) for word in spelt[tokens[at].word]]

    def _is_order(self, words: tuple[str, ...]) -> bool:
        return "order" in self.traits.find([Token(part, 0, 1) for word in words for part in self.spelt[word]])

    def _typed(self, words: frozenset[str]) -> frozenset[str]:
        return words.union(form for form, meant in self._spellings.items() if not words.isdisjoint(meant))

    def _spell(self, word: str) -> tuple[str, ...]:
        parts = self._spellings.get(word) or [self._spellings.get(p, [p])[0] for p in word.split("'") if p]
        return tuple(part for part in parts if part not in self._ignored)


@cache
def grammar(code: str) -> Grammar:
    return Grammar(code)


def _named(rules: RuleSet) -> frozenset[str]:
    return frozenset(word for rule in rules.compiled for word in rule.automaton.alphabet.literals)


def _spellings(code: str, named: frozenset[str]) -> dict[str, list[str]]:
    """What a typed word stands for: a contraction, a typo, or a word of the rules without its accents."""
    data = language(code).spelling
    found = {plain: [word] for word in sorted(named) for plain in plain_spellings(word) if plain not in named}
    found |= {form: meant.split() for meant, forms in data["written_out"].items() for form in forms.split()}
    for (word,) in phrases(data["typo_prone"]):
        # A lost or wrong letter too often makes another word, so those are only listed.
        swapped = [word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)]
        doubled = [word[: i + 1] + word[i:] for i in range(len(word))]
        found |= dict.fromkeys({*swapped, *doubled} - named, found.get(word, [word]))
    return found
