"""How a project's examples are phrased: what each intent asks for, and which are refusals or small talk.

Training writes these profiles into the bundle.
"""

from collections.abc import Sequence

from pydantic import BaseModel

from rulefuse.data.artifacts import Files
from rulefuse.inference.model.features import Message
from rulefuse.text.accents import unaccented
from rulefuse.text.actions import Kinds, actions
from rulefuse.text.clauses import Clause, Wording
from rulefuse.text.grammar import grammar
from rulefuse.text.languages import language, languages_of, likeliest
from rulefuse.text.negation import negation_in
from rulefuse.text.tokenizer import Token

PROFILES = "phrasing.json"


class IntentProfile(BaseModel, frozen=True):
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

    def __or__(self, other: "IntentProfile") -> "IntentProfile":
        flags = {name: flag or getattr(other, name) for name, flag in self if name != "refused"}
        return IntentProfile(**flags, refused=self.refused + other.refused)

    def covers(self, wording: Wording, negation: Clause) -> bool:
        """Is the negation itself a way to ask for this intent?"""
        patterns = wording.grammar
        assert patterns
        line = wording.line(negation.first, negation.last)
        if self.undoing and patterns.undoing.search(line):
            return False
        return (
            self.negative
            or (self.denies and negation.affirmed is not None)
            or (self.undoing and patterns.keeping.search(line) is not None)
            or not set(wording.words[negation.first : negation.last]).isdisjoint(self.refused)
        )


class StoredProfiles(BaseModel, frozen=True):
    """`habits` and `kinds` go by the network's outputs, whose names may change."""

    habits: tuple[IntentProfile, ...] = ()
    kinds: tuple[tuple[str, ...], ...] = ()
    """Of the actions and things that the examples show, as `text/actions.py` sorts them."""
    starters: tuple[str, ...] = ()
    """Words that begin the examples."""


_NO_PROFILE, _NOTHING_STORED = IntentProfile(), StoredProfiles()


class Profiles:
    """A project's intent profiles, and the words of its languages."""

    def __init__(
        self, codes: Sequence[str], labels: Sequence[str] = (), stored: StoredProfiles = _NOTHING_STORED
    ) -> None:
        self._languages = [language(code) for code in codes]
        self._profiles: dict[str, IntentProfile] = {}
        for label, profile in zip(labels, stored.habits, strict=False):
            self._profiles[label] = self.of(label) | profile
        self._actions = [actions(code) for code in codes]
        self._kinds: dict[str, Kinds] = {}
        for label, kinds in zip(labels, stored.kinds, strict=False):
            self._kinds[label] = self._kinds.get(label, frozenset()).union(kinds)
        self.starters = frozenset(stored.starters)
        self.cues = frozenset(cue for code in codes for cue in grammar(code).cues)
        slips = [pair for code in codes for pair in grammar(code).slips.items()]
        self.typed_cues = self.cues | {slip for slip, word in slips if word in self.cues}
        self.social = frozenset(label for label, profile in self._profiles.items() if profile.social)
        talk = [
            (phrase, kind)
            for known in (*self._languages, language("en"))
            for kind, phrases in known.small_talk.items()
            for phrase in phrases
        ]
        self._talk = {tuple(map(unaccented, phrase)): kind for phrase, kind in talk}
        self._talk_sizes: dict[str, set[int]] = {}
        for phrase in self._talk:
            self._talk_sizes.setdefault(phrase[0], set()).add(len(phrase))
        self.talk_starts = frozenset(
            form for phrase, _ in talk for form in (phrase[0], unaccented(phrase[0]))
        )

    @classmethod
    def load(cls, files: Files, codes: Sequence[str], labels: Sequence[str], language: str) -> "Profiles":
        """`labels` has a name for each output. A bundle of format 1 has no profiles and lists no `codes`."""
        if PROFILES not in files:
            return cls(languages_of(language, []))
        return cls(codes, labels, StoredProfiles.model_validate_json(files[PROFILES]))

    def of(self, intent: str) -> IntentProfile:
        return self._profiles.get(intent, _NO_PROFILE)

    def asks_other(self, words: Sequence[str], intent: str) -> bool:
        """Do the words ask for an action, or about a thing, that none of the intent's examples has?"""
        kinds = self._kinds.get(intent)
        return kinds is not None and any(known.asks_other(words, kinds) for known in self._actions)

    def read(self, message: Message) -> Wording:
        """With the typos corrected that would hide a refusal."""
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

    def has_small_talk(self, words: Sequence[str]) -> bool:
        """Is there any among more words than two? Fewer leave no room for a request beside it."""
        if len(words) <= 2 or self.talk_starts.isdisjoint(words):
            return False
        plain = tuple(map(unaccented, words))
        for place, word in enumerate(plain):
            for size in self._talk_sizes.get(word, ()):
                if plain[place : place + size] in self._talk:
                    return True
        return False

    def small_talk(self, wording: Wording, clause: Clause) -> str | None:
        """Its kind, if that is all that the clause is. "Hi good morning" has its first phrase's."""
        if len(clause) > _LONGEST_TALK:
            return None
        words = tuple(unaccented(token.word) for token in wording.tokens[clause.first : clause.last])
        for size in range(len(words), 0, -1):
            if words[:size] in self._talk and (size == len(words) or words[size:] in self._talk):
                return self._talk[words[:size]]
        return None


_LONGEST_TALK = 6
