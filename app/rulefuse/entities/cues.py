"""Words that name a value without giving it: "not very urgent", "the cheaper one", "low battery"."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter

from rulefuse.entities.non_answers import is_non_answer, typed_in
from rulefuse.text import Token
from rulefuse.text.accents import unaccented
from rulefuse.text.languages import Phrase
from rulefuse.text.languages import language as language_of

# "not all that urgent", "the least expensive one"
_MOST_BETWEEN = 3
_LONGEST_NEGATION = 3
_LONGEST_REPLY = 6
_START, _END = itemgetter(1), itemgetter(2)


@dataclass(frozen=True)
class Cues:
    """Those of a language file's `value_cues`, without accents."""

    language: str
    negations: frozenset[Phrase]
    contrasts: frozenset[str]
    between: frozenset[str]
    prepositions: frozenset[str]
    determiners: frozenset[str]
    pronouns: frozenset[str]
    stop_words: frozenset[str]
    agreements: frozenset[Phrase]
    """Among them is "why not"."""
    courtesies: frozenset[Phrase]

    def is_negated(self, text: str, tokens: Sequence[Token], start: int) -> bool:
        """Does a negation stand before the value at `start`, with no word of weight between them?

        It reaches over a preposition only where it opens the clause, as in "but not from Oslo". In "I am not
        in the app", the app is still what the message is about.
        """
        words, opens = _before(text, tokens, start)
        for end in range(len(words), 0, -1):
            passed = words[end:]
            for begin in range(max(end - _LONGEST_NEGATION, 0), end):
                if (
                    words[begin:end] in self.negations
                    and words[max(begin - 1, 0) : end] not in self.agreements
                ):
                    leads = words[begin - 1] in self.contrasts if begin else opens
                    return leads or self.between.issuperset(passed)
            word = words[end - 1]
            if len(passed) == _MOST_BETWEEN or not (word in self.between or word in self.prepositions):
                break
        return False

    def begin_with_negation(self, tokens: Sequence[Token]) -> bool:
        words = _plain(tokens[:_LONGEST_NEGATION])
        return any(words[:size] in self.negations for size in range(1, len(tokens)))

    def before_courtesy(self, tokens: Sequence[Token]) -> int:
        """How many words of a short reply stand before its closing "please" or "thanks". 0 if it has none."""
        words = _plain(tokens) if len(tokens) <= _LONGEST_REPLY else ()
        return next((place for place in range(len(words)) if words[place:] in self.courtesies), 0)

    def is_pronoun(self, text: str, tokens: Sequence[Token], start: int, end: int) -> bool:
        """Is it a word such as "one", with a determiner in front and at most adjectives between?"""
        if text[start:end].lower() not in self.pronouns:
            return False
        light = (word for word in reversed(_before(text, tokens, start)[0]) if word in self.stop_words)
        return next(light, "") in self.determiners

    def next_word(self, text: str, tokens: Sequence[Token], end: int) -> Token | None:
        """The word that a value ending at `end` may describe, as in "low battery"."""
        place = bisect_left(tokens, end, key=_START)
        for token in tokens[place : place + 1]:
            word = unaccented(token.word)
            if text[end : token.start] == " " and word.isalpha() and word not in self.stop_words:
                return None if is_non_answer([token], self.language) else token
        return None


@cache
def cues_of(tag: str) -> Cues:
    known = [language_of(code) for code in typed_in(tag)]

    def phrases(key: str) -> frozenset[Phrase]:
        return frozenset(tuple(map(unaccented, p)) for one in known for p in one.value_cues.get(key, ()))

    def small_talk(*kinds: str) -> frozenset[Phrase]:
        listed = (phrase for one in known for kind in kinds for phrase in one.small_talk[kind])
        return frozenset(tuple(map(unaccented, phrase)) for phrase in listed)

    def words(key: str) -> frozenset[str]:
        return frozenset(word for (word,) in phrases(key))

    return Cues(
        tag,
        phrases("negations"),
        words("contrasts"),
        words("between"),
        words("prepositions"),
        words("determiners"),
        words("pronouns"),
        words("determiners").union(*(one.stop_words for one in known)),
        small_talk("yes"),
        small_talk("please", "thanks"),
    )


def _before(text: str, tokens: Sequence[Token], start: int) -> tuple[Phrase, bool]:
    """The last few words before `start`, and whether they reach back to punctuation or the text's start."""
    first = last = bisect_right(tokens, start, key=_END)
    while first and not text[tokens[first - 1].end : tokens[first].start].replace("-", "", 1).strip():
        if last - first > _MOST_BETWEEN + 1:
            return _plain(tokens[first:last]), False
        first -= 1
    return _plain(tokens[first:last]), True


def _plain(tokens: Sequence[Token]) -> Phrase:
    return tuple(unaccented(token.word) for token in tokens)
