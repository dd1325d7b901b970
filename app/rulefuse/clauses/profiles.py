"""How a project's examples are phrased, and so which kinds of clause ask for each intent.

A model cannot learn "don't" or "did I" from a small bot's examples: it gives "don't lock it" and "did I lock
it?" the intent of "lock it". The examples' own phrasing shows where that is right.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from rulefuse.clauses.actions import PRICE, actions
from rulefuse.clauses.split import INQUIRIES, NEGATIONS, Clause, Clauses, Inquiry, clause_reader
from rulefuse.data.artifacts import Files
from rulefuse.text.accents import unaccented
from rulefuse.text.languages import language, languages_of
from rulefuse.text.tokenizer import tokenize, words

T = TypeVar("T")

PROFILES = "phrasing.json"

# Enough to tell an intent's profile by.
_EXAMPLES = 200
# An order shows in its first words.
_ORDER_WORDS = 8
# So many of an intent's examples must show a trait. The rest may be terse, or unknown to the rules.
_USUAL = 1 / 3
# Two orders among five examples are what a problem's intent has too: "I lost my key", "replace my key".
_ORDERS = 0.4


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
    checks: bool = True
    """False if they ask for an action, and none asks whether it has been done."""
    refused: tuple[str, ...] = ()
    """Words that they only ever negate."""
    unasked: tuple[Inquiry, ...] | None = None
    """If they ask for an action: the kinds of clause that none of them is. None if that is not known."""

    def __or__(self, other: "IntentProfile") -> "IntentProfile":
        """Of two intents that were merged."""
        flags = {name: flag or getattr(other, name) for name, flag in self if isinstance(flag, bool)}
        unasked = self.unasked and tuple(kind for kind in self.unasked if kind in (other.unasked or ()))
        return IntentProfile(**flags, refused=self.refused + other.refused, unasked=unasked)

    @property
    def refuses_inquiries(self) -> bool:
        return bool(self.unasked) or not self.checks

    def inquiries(self, clauses: Clauses) -> list[Clause]:
        """The clauses that would speak of the intent's action without asking for it."""
        return [clause for clause in clauses.of(*INQUIRIES) if not self.takes(clauses, clause)]

    def takes(self, clauses: Clauses, clause: Clause) -> bool:
        """Is a clause of this kind a way to ask for the intent?"""
        if clause.kind not in NEGATIONS:
            checking = not self.checks and clause.kind == "question" and "checking" in clauses.traits(clause)
            return not checking and clause.kind not in (self.unasked or ())
        traits = clauses.traits(clause) if self.undoing else ()
        return "undoing" not in traits and (
            self.negative
            or "keeping" in traits
            or (self.denies and clause.kind == "denial")
            or any(unaccented(word.word) in self.refused for word in clauses.words(clause))
        )


class StoredProfiles(BaseModel, frozen=True):
    """`habits` and `kinds` go by the network's outputs, whose names may change."""

    habits: tuple[IntentProfile, ...] = ()
    kinds: tuple[tuple[str, ...], ...] = ()
    """Of the actions and things that the examples show, as `actions.py` sorts them."""
    relearnt: dict[int, "StoredProfiles"] = {}
    """By output, for those that have gained examples since the training. They lose no kind of action."""


class _Phrasing(NamedTuple):
    """What one example shows, and its words in and outside of negations. Joined, those take little room."""

    shown: frozenset[str]
    negated: str
    plain: str


_NO_PROFILE, _NOTHING_STORED = IntentProfile(), StoredProfiles()


class Profiles:
    """A project's intent profiles, and the reader of its languages."""

    def __init__(
        self, codes: Sequence[str], labels: Sequence[str] = (), stored: StoredProfiles = _NOTHING_STORED
    ) -> None:
        """`labels` has a name for each output."""
        self.reader, self.stored = clause_reader(tuple(codes)), stored
        self._actions = [actions(code) for code in codes]
        # Of the intents that were relearnt, so that the next refit reads only what is new.
        self._intents: dict[tuple[str, ...], StoredProfiles] = {}
        self._phrasings: dict[str, _Phrasing] = {}
        self._profiles: dict[str | None, IntentProfile] = {}
        habits = dict(enumerate(stored.habits)) | {at: own.habits[0] for at, own in stored.relearnt.items()}
        for output, profile in habits.items():
            other = self._profiles.get(labels[output])
            self._profiles[labels[output]] = other | profile if other else profile
        self._kinds: dict[str, frozenset[str]] = {}
        relearnt = ((output, own.kinds[0]) for output, own in stored.relearnt.items())
        for output, kinds in (*enumerate(stored.kinds), *relearnt):
            self._kinds[labels[output]] = self._kinds.get(labels[output], frozenset()).union(kinds)

    @classmethod
    def load(cls, files: Files, codes: Sequence[str], labels: Sequence[str], language: str) -> "Profiles":
        """A bundle of format 1 lists no `codes`, and has profiles only if it has learnt since."""
        stored = StoredProfiles.model_validate_json(files[PROFILES]) if PROFILES in files else _NOTHING_STORED
        return cls(codes if stored.habits else languages_of(language, []), labels, stored)

    def relearnt(self, labels: Sequence[str], texts: Mapping[str, Sequence[str]], tag: str) -> "Profiles":
        """As trained, but for these intents, which are read anew from all their examples."""
        codes = tuple(self.reader.codes)
        groups = {at: _sampled(sorted(texts[label])) for at, label in enumerate(labels) if label in texts}
        phrasings = {
            text: self._phrasings.get(text) or _phrasing(text, codes, tag)
            for group in groups.values()
            for text in group
        }
        intents = {
            group: self._intents.get(group)
            or StoredProfiles(
                habits=(_profile([phrasings[text] for text in group], codes),),
                kinds=(_kinds(group, codes, tag),),
            )
            for group in groups.values()
        }
        read = {output: intents[group] for output, group in groups.items()}
        profiles = Profiles(codes, labels, self.stored.model_copy(update={"relearnt": read}))
        profiles._intents, profiles._phrasings = intents, phrasings
        return profiles

    def of(self, intent: str | None) -> IntentProfile:
        return self._profiles.get(intent, _NO_PROFILE)

    def of_rule(self, intent: str | None, matched: Sequence[str]) -> IntentProfile:
        """With no examples to go by, the words that a rule matched show whether it is for an action."""
        profile = self.of(intent)
        if profile.unasked is None and any(
            g.is_order(tuple(matched[:_ORDER_WORDS])) for g in self.reader.grammars
        ):
            return profile.model_copy(update={"unasked": INQUIRIES})
        return profile

    def asks_other(self, words: Sequence[str], intent: str) -> bool:
        """Do the words ask for an action, or about a thing, that none of the intent's examples has?"""
        kinds = self._kinds.get(intent)
        return kinds is not None and any(known.asks_other(words, kinds) for known in self._actions)


def read_profiles(
    texts: Sequence[Sequence[str]], codes: Sequence[str], tag: str, made: Sequence[Sequence[str]] = ()
) -> StoredProfiles:
    """From each intent's examples, and the sentences `made` from its rules and name.

    `codes` are the project's languages, and `tag` is its setting.
    """
    known, profiles, kinds = tuple(codes), [], []
    for groups in zip_longest(texts, made, fillvalue=()):
        own, others = ([text for text in group if words(text, tag)] for group in groups)
        profile = _profile([_phrasing(text, known, tag) for text in _sampled(own + others)], known)
        # However many sentences the rules make, they do not hide that the examples are orders.
        if others and not _profile([_phrasing(text, known, tag) for text in _sampled(own)], known).checks:
            profile = profile.model_copy(update={"checks": False})
        profiles.append(profile)
        kinds.append(_kinds(own + others, codes, tag))
    return StoredProfiles(habits=tuple(profiles), kinds=tuple(kinds))


def _sampled(items: Sequence[T]) -> tuple[T, ...]:
    return tuple(items[:: len(items) // _EXAMPLES + 1])


def _kinds(texts: Sequence[str], codes: Sequence[str], tag: str) -> tuple[str, ...]:
    """One sentence is enough to give an intent an action. One that names a topic covers its price too."""
    known, sentences = list(map(actions, codes)), [words(text, tag) for text in texts]
    kinds = {kind for one in known for kind in one.shown(set().union(*sentences))}
    if sum(any(one.main_verb(sentence) for one in known) for sentence in sentences) < _USUAL * len(sentences):
        kinds.add(PRICE)
    return tuple(sorted(kinds))


def _phrasing(text: str, codes: tuple[str, ...], tag: str) -> _Phrasing:
    clauses = clause_reader(codes).read(text, tokenize(text, tag))
    size = len(clauses.tokens)
    shown: set[str] = set()
    said: dict[bool, list[str]] = {True: [], False: []}
    if any(clauses.small_talk(Clause(0, last)) for last in range(max(size - 2, 1), size + 1)):
        shown.add("social")
    if clauses.has_negator():
        shown.add("negative")
    for clause in clauses.marked:
        said[clause.kind in NEGATIONS] += (unaccented(word.word) for word in clauses.words(clause))
        shown.update(clauses.traits(clause) if clause.kind not in NEGATIONS else ["denies"])
    if not clauses.of("question"):
        shown.discard("checking")
    # "I paid twice, refund me" is a request with its reason, and no report.
    if not any(clause.asks for clause in clauses.of("request")):
        shown.update(clause.kind for clause in clauses.marked)
    return _Phrasing(_shared(frozenset(shown)), " ".join(said[True]), " ".join(said[False]))


@cache
def _shared(traits: frozenset[str]) -> frozenset[str]:
    """One object for each of the few sets that there are."""
    return traits


@cache
def _light_words(codes: tuple[str, ...]) -> frozenset[str]:
    grammars = clause_reader(codes).grammars
    stop_words = frozenset(word for code in codes for word in language(code).stop_words)
    return stop_words.union(unaccented(word) for known in grammars for word in known.light)


def _profile(examples: Sequence[_Phrasing], codes: tuple[str, ...]) -> IntentProfile:
    counts = Counter(trait for example in examples for trait in example.shown)
    negated = {word for example in examples for word in example.negated.split()}
    plain = {word for example in examples for word in example.plain.split()}
    usual, orders = _USUAL * len(examples), _ORDERS * len(examples)
    counts["question"] += counts["enquiry"]
    return IntentProfile(
        negative=2 * counts["negative"] > len(examples),
        denies=counts["denies"] > 0,
        undoing=counts["undoing"] > usual,
        social=2 * counts["social"] > len(examples),
        checks=counts["order"] <= orders or counts["checking"] > 0,
        refused=tuple(sorted(negated - plain - _light_words(codes))),
        unasked=tuple(kind for kind in INQUIRIES if counts["order"] > orders and not counts[kind]),
    )
