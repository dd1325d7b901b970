"""Tells a message that leans on the one before it, such as "how much is it?" or "and tomorrow?".

Read with the earlier text in front, nearly any message gets the earlier intent. So that reading counts only
for an intent whose examples have every word of the message that could name a topic. "Cancel it" and "who won
it?" then stay what they are alone.
"""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files as package_files

import orjson

from rulefuse.data.artifacts import Files
from rulefuse.data.query import Turn
from rulefuse.text.accents import unaccented
from rulefuse.text.languages import Phrase, phrases
from rulefuse.text.tokenizer import Token, tokenize
from rulefuse.values import find_values

INTENT_WORDS = "words.json"

# A longer message has room to name its own topic.
_LONGEST = 8
_LONGEST_NAME = 2
# Among hundreds of examples, nearly every common word comes up once. It must be in this share of them.
_USUAL = 0.05
# In characters. A longer text has several topics, and would drown the message.
_LONGEST_ANTECEDENT = 300
_FURTHEST_BACK = 6


@dataclass(frozen=True)
class _Cues:
    pronouns: frozenset[str]
    openers: frozenset[Phrase]
    questions: frozenset[str]
    prepositions: frozenset[str]
    fillers: frozenset[str]
    properties: dict[str, str]
    """A stand-in for each word, which no message can hold."""


@cache
def _cues(codes: tuple[str, ...]) -> _Cues:
    known = tomllib.loads(package_files(__package__).joinpath("anaphora.toml").read_text(encoding="utf-8"))
    tables = [known[code] for code in codes if code in known]

    def plain(texts: Iterable[str]) -> frozenset[Phrase]:
        return frozenset(tuple(map(unaccented, phrase)) for text in texts for phrase in phrases(text))

    def words(*keys: str) -> frozenset[str]:
        return frozenset(word for key in keys for phrase in plain(t[key] for t in tables) for word in phrase)

    properties = {
        word: f" {name}"
        for t in tables
        for name, text in t["properties"].items()
        for (word,) in plain([text])
    }
    fillers = words("fillers", "pronouns", "openers", "prepositions").difference(properties)
    openers = plain(table["openers"] for table in tables)
    return _Cues(words("pronouns"), openers, words("questions"), words("prepositions"), fillers, properties)


def intent_words(examples: Iterable[tuple[Sequence[str], int]], outputs: int) -> bytes:
    """The words that are usual in each output's examples, to store."""
    counts, sizes = [Counter[str]() for _ in range(outputs)], [0] * outputs
    for words, output in examples:
        counts[output].update(set(map(unaccented, words)))
        sizes[output] += 1
    usual = (
        [w for w, n in own.items() if n >= _USUAL * size] for own, size in zip(counts, sizes, strict=True)
    )
    return orjson.dumps(list(map(sorted, usual)))


class Anaphora:
    def __init__(self, codes: Sequence[str], outputs: Sequence[str], words: Sequence[Sequence[str]]) -> None:
        """`words` has those of each output's examples."""
        self._cues = cues = _cues(tuple(codes))
        self._intents = frozenset(outputs)
        self._first_words = frozenset(opener[0] for opener in cues.openers)
        users: dict[str, list[str]] = defaultdict(list)
        for intent, own in zip(outputs, words, strict=True):
            for word in own:
                users[cues.properties.get(word, word)].append(intent)
        self._users = dict(users)

    @classmethod
    def load(cls, files: Files, codes: Sequence[str], outputs: Sequence[str]) -> "Anaphora | None":
        return cls(codes, outputs, orjson.loads(files[INTENT_WORDS])) if INTENT_WORDS in files else None

    def candidates(self, text: str, tokens: Sequence[Token], language: str) -> frozenset[str]:
        """The intents that the message may take from the one before it. None, if it stands alone."""
        cues = self._cues
        if not 0 < len(tokens) <= _LONGEST:
            return frozenset()
        words = tuple(unaccented(token.word) for token in tokens)
        opens = words[0] in self._first_words and any(words[: len(o)] == o for o in cues.openers)
        places = [place for place, word in enumerate(words) if word not in cues.fillers]
        bare = all(words[place] in cues.properties for place in places)
        # In a statement, such as "that sounds good", a pronoun mostly stands for what the bot has offered.
        asks = not cues.questions.isdisjoint(words[: places[0] + 1] if places else ()) and (
            words[0] in cues.questions or text.rstrip().endswith("?")
        )
        if not places or not (opens or bare or (asks and not cues.pronouns.isdisjoint(words))):
            return frozenset()
        # What an elliptical question changes is a value or a name, which any intent may take.
        if opens:
            for value in find_values(text, language):
                places = [place for place in places if not value.start <= tokens[place].start < value.end]
            if self._is_name(words, places):
                places = []
        found = self._intents
        for place in places:
            found = found.intersection(self._users.get(cues.properties.get(words[place], words[place]), ()))
        return found

    def antecedent(self, turns: Sequence[Turn], language: str) -> str | None:
        """The last turn's text or, where that leans too, an earlier one's of the same intent."""
        text = None
        for turn in reversed(turns[-_FURTHEST_BACK:]):
            if not turn.text or turn.intent != turns[-1].intent or len(turn.text) > _LONGEST_ANTECEDENT:
                break
            text = turn.text
            if turn.intent not in self.candidates(text, tokenize(text, language), language):
                break
        return text

    def _is_name(self, words: Sequence[str], places: Sequence[int]) -> bool:
        """Are these a few words after a preposition, which no example has?"""
        return (
            0 < len(places) <= _LONGEST_NAME
            and not self._cues.prepositions.isdisjoint(words[1 : places[0]])
            and not any(words[p] in self._users or words[p] in self._cues.properties for p in places)
        )
