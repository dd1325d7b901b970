"""How a project's examples are phrased: what each intent asks for, and which are refusals or small talk.

Training writes it into the bundle. A bundle without it is of format 1, and reads each message whole.
"""

from collections.abc import Sequence

from pydantic import BaseModel

from rulefuse.inference.model.features import Message
from rulefuse.text.accents import unaccented
from rulefuse.text.actions import Kinds, actions
from rulefuse.text.clauses import Clause, Wording
from rulefuse.text.grammar import grammar
from rulefuse.text.languages import language, likeliest
from rulefuse.text.negation import Negation, negation_in
from rulefuse.text.tokenizer import Token

PHRASING = "phrasing.json"


class Habits(BaseModel, frozen=True):
    """Of one intent's examples."""

    negative: bool = False
    """Most hold a negator, as those of `deny` do."""
    denies: bool = False
    """Some negate a wish, an order or a statement."""
    undoing: bool = False
    """They ask to end something, which not wanting that thing asks too."""
    social: bool = False
    """Most are small talk."""
    refused: tuple[str, ...] = ()
    """Words that they only ever negate."""

    def __or__(self, other: "Habits") -> "Habits":
        flags = {name: flag or getattr(other, name) for name, flag in self if name != "refused"}
        return Habits(**flags, refused=self.refused + other.refused)

    def covers(self, wording: Wording, negation: Negation) -> bool:
        """Is the negation itself a way to ask for this intent?"""
        scope, patterns = negation.scope, wording.grammar
        assert patterns
        line = wording.line(scope.first, scope.last)
        if self.undoing and patterns.undoing.search(line):
            return False
        return (
            self.negative
            or (self.denies and negation.affirmed is not None)
            or (self.undoing and patterns.keeping.search(line) is not None)
            or not set(wording.words[scope.first : scope.last]).isdisjoint(self.refused)
        )


class StoredPhrasing(BaseModel, frozen=True):
    """`habits` and `kinds` go by the network's outputs, whose names may change."""

    habits: tuple[Habits, ...] = ()
    kinds: tuple[tuple[str, ...], ...] = ()
    """Of the actions and things that the examples show, as `text/actions.py` sorts them."""
    starters: tuple[str, ...] = ()
    """Words that begin the examples."""


class Phrasing:
    def __init__(self, codes: Sequence[str], labels: Sequence[str], stored: StoredPhrasing) -> None:
        self._languages = [language(code) for code in codes]
        self._habits: dict[str, Habits] = {}
        for label, habits in zip(labels, stored.habits, strict=False):
            self._habits[label] = self._habits[label] | habits if label in self._habits else habits
        self._actions = [actions(code) for code in codes]
        self._kinds: dict[str, Kinds] = {}
        for label, kinds in zip(labels, stored.kinds, strict=False):
            self._kinds[label] = self._kinds.get(label, frozenset()).union(kinds)
        self.starters = frozenset(stored.starters)
        self.cues = frozenset(cue for code in codes for cue in grammar(code).cues)
        slips = [pair for code in codes for pair in grammar(code).slips.items()]
        self.typed_cues = self.cues | {slip for slip, word in slips if word in self.cues}
        self.social = frozenset(label for label, habits in self._habits.items() if habits.social)
        talk = [
            (phrase, kind)
            for known in (*self._languages, language("en"))
            for kind, phrases in known.small_talk.items()
            for phrase in phrases
        ]
        self._talk = {tuple(map(unaccented, phrase)): kind for phrase, kind in talk}
        self.talk_starts = frozenset(
            form for phrase, _ in talk for form in (phrase[0], unaccented(phrase[0]))
        )

    def habits(self, intent: str) -> Habits:
        return self._habits.get(intent, _NO_HABITS)

    def asks_other(self, words: Sequence[str], intent: str) -> bool:
        """Do the words ask for an action, or about a thing, that none of the intent's examples has?"""
        kinds = self._kinds.get(intent)
        return kinds is not None and any(known.asks_other(words, kinds) for known in self._actions)

    def read(self, message: Message) -> Wording:
        """With the slips mended that would hide a refusal."""
        wording = self.wording(message.text, message.tokens)
        if wording.grammar is None:
            return wording
        meant = [wording.grammar.mend(token.word) for token in message.tokens]
        if meant == [token.word for token in message.tokens]:
            return wording
        tokens = [token._replace(word=word) for token, word in zip(message.tokens, meant, strict=True)]
        return Wording(message.text, tokens, wording.grammar)

    def wording(self, text: str, tokens: Sequence[Token]) -> Wording:
        """In the likeliest of the project's languages. Where that is a tie, in one that finds a refusal."""
        tied = self._languages
        if len(tied) > 1:
            tied = likeliest(tied, [unaccented(token.word) for token in tokens])
        wordings = [Wording(text, tokens, grammar(known.code)) for known in tied]
        if len(wordings) > 1:
            return max(wordings, key=lambda wording: bool(negation_in(wording, Clause(0, len(tokens)))))
        return wordings[0] if wordings else Wording(text, tokens, None)

    def small_talk(self, wording: Wording, clause: Clause) -> str | None:
        """Its kind, if that is all that the clause is. "Hi good morning" has its first phrase's."""
        if len(clause) > _LONGEST_TALK:
            return None
        words = tuple(unaccented(token.word) for token in wording.tokens[clause.first : clause.last])
        for size in range(len(words), 0, -1):
            if words[:size] in self._talk and (size == len(words) or words[size:] in self._talk):
                return self._talk[words[:size]]
        return None

    def commands(self, wording: Wording, place: int) -> bool:
        """Is this token one that begins orders?"""
        if wording.tokens[place].word in self.starters:
            return True
        return bool(wording.grammar and wording.grammar.command.fullmatch(wording.words[place]))

    def asks(self, wording: Wording, clause: Clause) -> bool:
        """Does it begin as a request does, or end as a question?"""
        if self.commands(wording, clause.first) or "?" in wording.gap(clause.last):
            return True
        patterns, line = wording.grammar, wording.line(clause.first, min(clause.last, clause.first + 8))
        return patterns is not None and bool(patterns.opener.match(line) or patterns.question.match(line))


_NO_HABITS = Habits()
_LONGEST_TALK = 6
