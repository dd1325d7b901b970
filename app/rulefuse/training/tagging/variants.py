"""An endless stream of marked sentences: the examples with other values and casing, and bare answers."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from rulefuse.data.example import Example
from rulefuse.entities.non_answers import non_answers
from rulefuse.text.languages import language
from rulefuse.training.data.corpus import Corpus, cycle
from rulefuse.training.tagging.material import Material, Part, parts_of
from rulefuse.training.tagging.substitutes import Substitutes

# Shares of the stream. The rest has marks.
BARE, BACKGROUND, MOST_PLAIN = 0.15, 0.03, 0.25
LOWER, TITLE = 0.2, 0.1
# The tagger must also work after a fallback, and for an intent that only a new rule knows.
NO_INTENT = 0.2
# The share of sentences without entities that get a value's word in its everyday sense.
STRAY = 0.4

_SHORT = 3
_MOST_REPEATS = 4
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_SIGNS = re.compile(r"[,.?!;]+(?=\s|$)")


class Variant(NamedTuple):
    parts: list[Part]
    intent: str | None
    expect: tuple[str, ...] = ()


class Variants:
    def __init__(self, material: Material, corpus: Corpus, rng: random.Random) -> None:
        self._rng, self._intents = rng, corpus.labels
        self.substitutes = Substitutes(material, corpus, rng)
        # A stray word is off topic for an intent, but may well be the name that was asked for.
        background = [Example(" ".join(words), None) for words in corpus.background if len(words) >= _SHORT]
        self._plain = material.plain + background
        short = [example for example in material.plain if len(example.text.split()) <= _SHORT]
        stock = [Example(" ".join(words), None) for words in non_answers(corpus.reader.rules.language)]
        stock = [example for example in stock if not self.substitutes.holds_value(example.text)]
        self._replies = [group for group in (short, stock) if group]
        self._courtesies = [
            " ".join(language(code).small_talk[kind][0])
            for code in corpus.languages
            for kind in ("please", "thanks")
        ]
        self._uses: dict[str, list[tuple[Example, int]]] = defaultdict(list)
        for example in material.marked + material.sampled:
            for place, part in enumerate(parts_of(example)):
                if part.slot:
                    self._uses[part.slot.name].append((example, place))
        self._names = list(self._uses)
        marked, sampled, plain = len(material.marked), len(material.sampled), len(material.plain)
        # However many rules there are, the author's own marks keep half of the stream.
        sampled = min(sampled, marked) or sampled
        plain_share = min(plain / (plain + marked + sampled), MOST_PLAIN)
        each = (1 - BARE - BACKGROUND - plain_share) / (marked + sampled)
        groups = (self._levelled(material.marked), material.sampled, material.plain, background)
        self._streams = [*(cycle(group, rng) for group in groups), None]
        self._weights = [marked * each, sampled * each, plain_share, BACKGROUND if background else 0, BARE]

    def draw(self) -> Variant:
        [stream] = self._rng.choices(self._streams, self._weights)
        parts, intent, expect = self._varied(next(stream)) if stream else self._answer()
        return Variant(self._typed(parts), None if self._rng.random() < NO_INTENT else intent, expect)

    def _levelled(self, examples: list[Example]) -> list[Example]:
        """Repeats the examples of rare entities, which would else be drowned."""
        usual = fmean(map(len, self._uses.values()))
        rarest = (min(len(self._uses[mark.name]) for mark in example.entities) for example in examples)
        repeats = (min(max(round((usual / count) ** 0.5), 1), _MOST_REPEATS) for count in rarest)
        return [example for example, times in zip(examples, repeats, strict=True) for _ in range(times)]

    def _varied(self, example: Example) -> Variant:
        rng, substitutes = self._rng, self.substitutes
        parts = [
            Part(substitutes.value(slot.name, text) if slot else substitutes.context(text), slot)
            for text, slot in parts_of(example)
        ]
        filled = [part.slot.name for part in parts if part.slot]
        if not filled and rng.random() < STRAY:
            return Variant([Part(substitutes.with_stray_value(parts[0].text))], example.intent)
        # A short sentence is the likelier to answer a question. Not every reply does.
        short = sum(len(part.text.split()) for part in parts if not part.slot) <= _SHORT
        if rng.random() >= (0.4 if short and filled else 0.2):
            return Variant(parts, example.intent)
        if filled and rng.random() < 0.3:
            return Variant(parts, example.intent, tuple(filled))
        return Variant(
            parts, example.intent, self._asked(filled if filled and rng.random() < 0.8 else self._names)
        )

    def _answer(self) -> Variant:
        """A value with little around it, whose intent is anyone's guess; or a reply without one."""
        rng, kind = self._rng, self._rng.random()
        name = rng.choice(self._names)
        example, place = rng.choice(self._uses[name])
        parts, intent = parts_of(example), rng.choice([None, example.intent, rng.choice(self._intents)])
        text, slot = parts[place]
        if kind < 0.1:
            return Variant([Part(self.substitutes.known(name), slot)], intent)
        if kind > 0.8 and name in self.substitutes.with_lists:
            # A listed value that ends a phrase is meant as one, though no example has that phrase.
            return Variant([Part(self._opening()), Part(self.substitutes.known(name), slot)], example.intent)
        if kind < 0.25 and self._replies:
            other = rng.choice(rng.choice(self._replies))
            return Variant([Part(other.text)], other.intent, self._asked([name]))
        text = self.substitutes.answer(name, text)
        if len(numbers := _NUMBER.findall(text)) == 1 and len(text.split()) <= 2 and rng.random() < 0.3:
            text = numbers[0]
        before = after = ""
        if kind < 0.42:
            before = " ".join(parts[place - 1].text.split(" ")[-rng.randint(2, 4) :])
        elif kind < 0.54:
            before = self._opening()
        if self._replies and rng.random() < 0.15:
            said = rng.choice(rng.choice(self._replies)).text
            before, after = rng.choice([(f"{said} {before}", ""), (before, f" {said}")])
        elif self._courtesies and rng.random() < 0.15:
            after = f" {rng.choice(self._courtesies)}"
        return Variant([Part(before), Part(text, slot), Part(after)], intent, self._asked([name]))

    def _opening(self) -> str:
        """Sentences start with light words, as "it is" does. A capital would suggest a name."""
        words = self._rng.choice(self._plain).text.lower().split() if self._plain else []
        return " ".join([*words[: self._rng.randint(1, _SHORT)], ""])

    def _asked(self, among: Sequence[str]) -> tuple[str, ...]:
        other = [self._rng.choice(self._names)] if self._rng.random() < 0.2 else []
        return (self._rng.choice(among), *other)

    def _typed(self, parts: list[Part]) -> list[Part]:
        """As people type: all in lower case, or with capitals and stops that the examples may lack."""
        rng, kind = self._rng, self._rng.random()
        parts = [part for part in parts if part.text]
        if kind < LOWER:
            return [
                Part(text.lower() if slot else _SIGNS.sub("", text.lower()), slot) for text, slot in parts
            ]
        if kind < LOWER + TITLE:
            parts = [Part(text.title() if slot and text.islower() else text, slot) for text, slot in parts]
        if parts and rng.random() < TITLE:
            (text, slot), *rest = parts
            parts = [Part(text[0].upper() + text[1:], slot), *rest, Part(rng.choice(["", ".", "?", "!"]))]
        return parts
