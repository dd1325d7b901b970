"""An endless stream of marked sentences: the examples with other values and casing, and bare answers."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from rulefuse.data.example import Example
from rulefuse.entities.captures import captures
from rulefuse.entities.tags import Slot
from rulefuse.text import tokenize
from rulefuse.training.data.corpus import Corpus, cycle, some
from rulefuse.training.tagging.material import Material, slot_of

# Shares of the stream. The rest has marks.
BARE, BACKGROUND, MOST_PLAIN = 0.1, 0.03, 0.25
# The chance that a value gives way to another of its entity, and, if no two of those are alike, to odd words.
SWAP, MASK, BLEND = 0.5, 0.2, 0.25
LOWER, TITLE, SLIP, DROP = 0.2, 0.08, 0.03, 0.15
NO_INTENT = 0.2
LEVEL = 0.5

_LEAST_NOVELTY = 0.25
_MOST_LISTED = 2_000
_SHORT = 3
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_SIGNS = re.compile(r"[,.?!;]+(?=\s|$)")
_LETTERS = re.compile(r"[^\W\d_]+")


class Part(NamedTuple):
    """A stretch of text, and the slot that it fills if it is a value."""

    text: str
    slot: Slot | None = None


class Variant(NamedTuple):
    parts: list[Part]
    intent: str | None
    expect: tuple[str, ...] = ()


class Variants:
    def __init__(self, material: Material, corpus: Corpus, rng: random.Random) -> None:
        assert corpus.augmenter is not None
        self._rng, self._augmenter, self._intents = rng, corpus.augmenter, corpus.labels
        self._kinds = material.schema.kinds
        self._background = [Example(" ".join(words), None) for words in corpus.background]
        self._short = [e for e in material.plain if len(e.text.split()) <= _SHORT]
        self._uses: dict[str, list[tuple[Example, int]]] = defaultdict(list)
        self._values: dict[str, list[str]] = defaultdict(list)
        for example in material.marked + material.sampled:
            for place, part in enumerate(_parts(example)):
                if part.slot:
                    self._uses[part.slot.name].append((example, place))
                    self._values[part.slot.name].append(part.text)
        self._names = list(self._values)
        self._novelty = {name: _novelty(values) for name, values in self._values.items()}
        self._listed = _listed(material, corpus, self._names, rng)
        marked, sampled, plain = len(material.marked), len(material.sampled), len(material.plain)
        # However many rules there are, the author's own marks keep half of the stream.
        sampled = min(sampled, marked) or sampled
        plain_share = min(plain / (plain + marked + sampled), MOST_PLAIN)
        rest = (1 - BARE - BACKGROUND - plain_share) / (marked + sampled)
        groups = (self._levelled(material.marked), material.sampled, material.plain, self._background)
        self._streams = [*(cycle(group, rng) for group in groups), None]
        self._weights = [
            marked * rest,
            sampled * rest,
            plain_share,
            BACKGROUND if self._background else 0,
            BARE,
        ]

    def _levelled(self, examples: list[Example]) -> list[Example]:
        """Repeats the examples of rare entities, which would else be drowned."""
        usual = fmean(map(len, self._uses.values()))
        rarest = (min(len(self._uses[mark.name]) for mark in example.entities) for example in examples)
        repeats = (min(max(round((usual / count) ** LEVEL), 1), 4) for count in rarest)
        return [example for example, times in zip(examples, repeats, strict=True) for _ in range(times)]

    def draw(self) -> Variant:
        [stream] = self._rng.choices(self._streams, self._weights)
        parts, intent, expect = self._varied(next(stream)) if stream else self._answer()
        return Variant(self._typed(parts), None if self._rng.random() < NO_INTENT else intent, expect)

    def _varied(self, example: Example) -> Variant:
        rng = self._rng
        parts = [self._value(part) if part.slot else self._context(part) for part in _parts(example)]
        filled = [part.slot.name for part in parts if part.slot]
        # A short sentence is the likelier to answer a question. Not every reply does.
        short = sum(len(part.text.split()) for part in parts if not part.slot) <= _SHORT
        if rng.random() >= (0.4 if short or not filled else 0.15):
            return Variant(parts, example.intent)
        return Variant(
            parts, example.intent, self._asked(filled if filled and rng.random() < 0.85 else self._names)
        )

    def _answer(self) -> Variant:
        """A value with little or nothing around it. Its intent is anyone's guess."""
        rng = self._rng
        name = rng.choice(self._names)
        example, place = rng.choice(self._uses[name])
        parts, intent = _parts(example), rng.choice([None, None, example.intent, rng.choice(self._intents)])
        value, kind = parts[place], rng.random()
        if kind < 0.15:
            return Variant([value._replace(text=rng.choice(self._listed.get(name) or [value.text]))], intent)
        value = self._value(value, boldness=2)
        if (
            len(numbers := _NUMBER.findall(value.text)) == 1
            and len(value.text.split()) <= 2
            and rng.random() < 0.3
        ):
            value = value._replace(text=numbers[0])
        before = after = ""
        if kind < 0.25 and (pool := self._short or self._background):
            other = rng.choice(pool)
            return Variant([Part(other.text)], other.intent, self._asked([name]))
        if kind < 0.45:
            before = " ".join(parts[place - 1].text.split(" ")[-rng.randint(2, 4) :])
        elif kind < 0.6 and self._short:
            said = rng.choice(self._short).text
            before, after = rng.choice([(f"{said} ", ""), ("", f" {said}")])
        return Variant([Part(before), value, Part(after)], intent, self._asked([name]))

    def _asked(self, among: Sequence[str]) -> tuple[str, ...]:
        other = [self._rng.choice(self._names)] if self._rng.random() < 0.2 else []
        return (self._rng.choice(among), *other)

    def _value(self, part: Part, boldness: float = 1) -> Part:
        assert part.slot is not None
        rng, name, text = self._rng, part.slot.name, part.text
        if rng.random() < SWAP:
            listed = self._listed.get(name)
            text = rng.choice(listed if listed and rng.random() < 0.5 else self._values[name])
        if name not in self._kinds and rng.random() < boldness * MASK * self._novelty[name]:
            return part._replace(text=self._masked(text))
        if name not in self._kinds and " " in text.strip() and rng.random() < BLEND * self._novelty[name]:
            # Half of one value and half of another make a new one that still looks the part.
            words, others = text.split(), rng.choice(self._values[name]).split()
            text = " ".join(words[: rng.randint(1, len(words))] + others[rng.randrange(len(others)) :])
        if rng.random() < SLIP:
            text = _LETTERS.sub(lambda word: self._augmenter.slip(word[0]), text, 1)
        if rng.random() < self._novelty[name] / 2:
            text = re.sub("[1-9]", lambda digit: str(rng.randint(1, int(digit[0]))), text)
        return part._replace(text=text)

    def _masked(self, text: str) -> str:
        """Other words in the same shape, so that only the sentence around them can tell what they are."""

        def other(word: re.Match[str]) -> str:
            if len(word[0]) < len(text) and len(word[0]) <= 3:
                return word[0]
            odd = self._augmenter.odd_word()
            if self._rng.random() < 0.4:
                odd = odd[: self._rng.randint(2, 4)] + self._augmenter.odd_word()[-self._rng.randint(2, 5) :]
            return odd.upper() if word[0].isupper() else odd.title() if word[0][0].isupper() else odd.lower()

        return _LETTERS.sub(other, text)

    def _context(self, part: Part) -> Part:
        """A word is dropped or mistyped, or is one never seen: not every strange word is a value."""
        rng, words = self._rng, part.text.split(" ")
        if len(words) > 2 and rng.random() < DROP:
            # The first and last may be glued to a value.
            i = rng.randrange(1, len(words) - 1)
            words[i : i + 1] = rng.choice([[], [self._augmenter.slip(words[i])]])
        return Part(" ".join(words))

    def _typed(self, parts: list[Part]) -> list[Part]:
        """As people type: all in lower case, or with capitals and stops that the examples may lack."""
        rng, kind = self._rng, self._rng.random()
        if kind < LOWER:
            return [
                Part(text.lower() if slot else _SIGNS.sub("", text.lower()), slot) for text, slot in parts
            ]
        if kind < LOWER + TITLE:
            parts = [Part(text.title() if slot and text.islower() else text, slot) for text, slot in parts]
        if (
            rng.random() < TITLE
            and (first := next((i for i, part in enumerate(parts) if part.text), None)) is not None
        ):
            text, slot = parts[first]
            parts = [
                Part(text[0].upper() + text[1:], slot),
                *parts[first + 1 :],
                Part(rng.choice(["", ".", "?", "!"])),
            ]
        return parts


def _parts(example: Example) -> list[Part]:
    """Text and values in turn, so each value has a part before it and one after."""
    parts, done = [], 0
    for mark in example.entities:
        parts += [
            Part(example.text[done : mark.start]),
            Part(example.text[mark.start : mark.end], slot_of(mark)),
        ]
        done = mark.end
    return [*parts, Part(example.text[done:])]


def _novelty(values: list[str]) -> float:
    """The chance that the next value is a new one, by Good and Turing: the share of those seen once."""
    counts = Counter(value.casefold() for value in values)
    return max(sum(count == 1 for count in counts.values()) / len(values), _LEAST_NOVELTY)


def _listed(material: Material, corpus: Corpus, names: list[str], rng: random.Random) -> dict[str, list[str]]:
    """For each entity, the entries of the list of its name and of those that rules fill it from."""
    rules = corpus.reader.rules
    lists = {name: {name: None} for name in names}
    for example in some(material.marked + material.sampled, _MOST_LISTED, rng):
        for _, capture in captures(rules.scan(tokenize(example.text, rules.language), example.text)):
            if capture.name in lists and capture.listed:
                lists[capture.name][capture.listed] = None
    return {
        name: [
            phrase
            for source in sources
            if source in rules.lists
            for entry in some(rules.lists[source].entries, _MOST_LISTED, rng)
            for phrase in (entry.value, *entry.synonyms)
        ]
        for name, sources in lists.items()
    }
