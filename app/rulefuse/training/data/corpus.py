"""What a network is taught, as an endless stream drawn from the examples, the rules and the messages."""

import random
import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from rulefuse.data.example import Example
from rulefuse.errors import TrainingError
from rulefuse.inference.model.features import MAX_WORDS, Reader, Sentence
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.patterns import RuleSet, Scan, sample
from rulefuse.text.languages import languages_of
from rulefuse.text.tokenizer import Token, tokenize
from rulefuse.training.data.augment import Augmenter
from rulefuse.training.data.background import background
from rulefuse.training.data.items import Item, Span, Words, spans_of
from rulefuse.training.data.small_talk import lacking_small_talk, lone_words, other_set_phrases
from rulefuse.training.data.swap import ValueSwapper
from rulefuse.training.recipes import Recipe

T = TypeVar("T")

MAX_MESSAGES = 2_000
SAMPLES_A_RULE, MAX_SAMPLES = 8, 10_000

# A network that can always see the rule features learns nothing else.
_HIDDEN_SHARE = 0.5
_OFF_TOPIC_SHARE = 0.15
_TAIL_SHARE = 0.9
_SPELLED_WORDS = 4_000
_SAMPLE_TRIES = 8
_NAME_BREAK = re.compile(rf"(?<=[a-z])(?=[A-Z])|[\d{re.escape(string.punctuation)}]")
_PLENTY, _LEAST_HELD_OUT, _MOST_HELD_OUT = 30, 100, 500


@dataclass(frozen=True, slots=True)
class Sample:
    """One of `labels` is right; none means out of scope."""

    sentence: Sentence
    labels: tuple[int, ...]
    spans: tuple[Span, ...] = ()


class Corpus:
    """Training weeds `background`, `small_talk` and `messages`, and makes and revises `guesses`."""

    def __init__(
        self,
        examples: Sequence[Example],
        messages: Sequence[str],
        rules: RuleSet,
        recipe: Recipe,
        lexicon: Lexicon,
        rng: random.Random,
    ) -> None:
        self._rules, self._rng = rules, rng
        worded = [(tokens, example) for example in examples if (tokens := self._tokens(example.text))]
        self.labels = labels_of((example.intent for _, example in worded), rules, recipe)
        self._index = index = {label: i for i, label in enumerate(self.labels)}
        items = [
            Item(
                tuple(token.word for token in tokens),
                () if example.intent is None else (index[example.intent],),
                spans_of(example.entities, tokens),
            )
            for tokens, example in worded
        ]
        self.examples, self.held_out = _hold_out([item for item in items if item.labels], rng)
        self.out_of_scope = [item for item in items if not item.labels]
        self.swapper = ValueSwapper(self.examples if recipe.augmentation else (), rules.lists, rng)
        self.languages = languages_of(rules.language, [item.words for item in items])
        self._teachers: dict[int, list[int]] = defaultdict(list)
        self.messages: list[Words] = []
        self.background: list[Words] = []
        # Other ways to say an intent than its examples: its name, and the set phrases of its kind.
        self.names: list[Item] = []
        if recipe.augmentation:
            for i, rule in enumerate(rules.rules):
                if rule.mode in ("decide", "hint") and rule.intent is not None:
                    self._teachers[index[rule.intent]].append(i)
            self.messages = self._safe_to_learn(messages, {item.words for item in items})
            self.background = [
                self.words(line) for code in self.languages or ["en"] for line in background(code)
            ]
            self.names = self._set_phrases(items) + self._names()
        self.guesses: list[Item] = []
        self._sources = [item.words for item in self.examples] + self.messages
        self._fillers = self._neutral_words()
        self._rule_count = sum(map(len, self._teachers.values()))
        self.generated = self._generated()
        if not self._sources:
            # With no real sentences, the rules' own are the nearest thing to the project's way of talking.
            self._sources = [item.words for item in self.generated]
            self._fillers = self._neutral_words()
            self.generated = self._generated()
        if not self.taught:
            raise TrainingError(
                "No sentence could be made from the rules. Add examples, or fill their lists."
            )
        self.small_talk: list[list[Words]] = []
        self._lone_words: list[Words] = []
        if recipe.augmentation:
            known = [item.words for item in self.examples + self.held_out + self.names]
            self.small_talk = lacking_small_talk(self.languages, known, self.pointed)
            self._lone_words = [w for w in lone_words(self.languages, known) if not self.pointed(w)]
        counts = Counter(word for item in self.examples + self.out_of_scope for word in item.words)
        counts.update(word for item in self.generated for word in item.words)
        vocabulary = [word for word, _ in counts.most_common() if word[0].isalpha()][:_SPELLED_WORDS]
        self.reader = Reader(rules, lexicon, vocabulary, states=recipe.features == "states")
        self.augmenter = Augmenter(lexicon, list(counts), rng) if recipe.augmentation else None

    @property
    def taught(self) -> list[Item]:
        return self.examples + self.names + self.generated

    def texts(self, examples: Sequence[Example]) -> tuple[list[list[str]], list[list[str]]]:
        """Each intent's examples as they are written, and the sentences made from its rules and name."""
        written: dict[str | None, list[str]] = {label: [] for label in self.labels}
        for example in examples:
            written.get(example.intent, []).append(example.text)
        made: list[list[str]] = [[] for _ in self.labels]
        for item in self.generated + self.names:
            made[item.labels[0]].append(" ".join(item.words))
        return list(written.values()), made

    @property
    def idle(self) -> list[Words]:
        """Messages that ask this project for nothing."""
        return self._lone_words + [words for kind in self.small_talk for words in kind]

    def __len__(self) -> int:
        """The samples in an epoch. Messages repeat one another, so each counts as half."""
        return len(self.taught) + len(self.messages) // 2

    def read(self, words: Sequence[str]) -> Sentence:
        return self.reader.read(self._scan(words))

    def pointed(self, words: Sequence[str]) -> tuple[int, ...]:
        """The labels that the rules give these words. Only decide and hint rules are evidence for one."""
        scan = self._scan(words)
        return tuple(sorted(self._named(scan, "decide", "hint") - self._named(scan, "veto")))

    def vetoed(self, words: Sequence[str]) -> set[int]:
        return self._named(self._scan(words), "veto")

    def _safe_to_learn(self, messages: Sequence[str], labelled: set[Words]) -> list[Words]:
        """Unlabelled messages teach only where the rules show most of them to be in scope.

        Elsewhere a network's own guesses teach it to answer what is out of scope, or to refuse rough
        requests. The draw has its own generator, so that the training is then just as without messages.
        """
        drawn = map(self.words, some(messages, MAX_MESSAGES, random.Random(0)))
        unlabelled = [words for words in drawn if words and words not in labelled]
        matched = sum(bool(self.pointed(words)) for words in unlabelled)
        return unlabelled if 2 * matched >= len(unlabelled) else []

    def _named(self, scan: Scan, *modes: str) -> set[int]:
        intents = {match.rule.intent for match in scan.matches if match.rule.mode in modes}
        return {self._index[intent] for intent in intents if intent in self._index}

    def samples(self) -> Iterator[Sample]:
        """Reads `guesses` and `background` when called: call it again after changing them."""
        rng, augmenter = self._rng, self.augmenter
        if augmenter is None:
            read = cache(self.read)
            for item in cycle(self._levelled(), rng):
                yield self._as_sample(read(item.words), item)
            return
        own = self.examples + self.names
        # However many rules and messages there are, the author's own examples keep a fair share.
        others = len(self.generated) + len(self.guesses)
        pools: list[tuple[float, Callable[[], Item]]] = [
            (
                max(len(own), others / 3) if self.examples else len(own),
                self._varied(augmenter).__next__,
            ),
            (len(self.generated), self._freshly_generated().__next__),
            (len(self.guesses), cycle(self.guesses, rng).__next__),
        ]
        total = sum(weight for weight, _ in pools)
        pools.append((total * _OFF_TOPIC_SHARE, self._off_topic(augmenter).__next__))
        pools.append((min(2 * len(self.out_of_scope), total / 3), cycle(self.out_of_scope, rng).__next__))
        weights, draws = zip(*pools, strict=True)
        while True:
            item = augmenter.augment(rng.choices(draws, weights)[0]())
            yield self._as_sample(self.read(item.words), item)

    def _varied(self, augmenter: Augmenter) -> Iterator[Item]:
        for item in cycle(self._levelled() + self.names, self._rng):
            yield augmenter.pad(self.swapper.swap(item), self.background)

    def _levelled(self) -> list[Item]:
        """Repeats the examples of small intents, which would else be drowned, but keeps the order of sizes.

        An intent with rules to sample from is topped up by those.
        """
        sizes = Counter(item.labels[0] for item in self.examples)
        largest = max(sizes.values(), default=0)
        repeats = {
            label: 1 if label in self._teachers else min(round((largest / size) ** 0.5), 8)
            for label, size in sizes.items()
        }
        return [item for item in self.examples for _ in range(repeats[item.labels[0]])]

    def _as_sample(self, sentence: Sentence, item: Item) -> Sample:
        # A network that can always see the rule learns nothing else, and then fails where none matches.
        hidden = self._rng.random() < _HIDDEN_SHARE
        return Sample(Sentence(sentence.words) if hidden else sentence, item.labels, item.spans)

    def _off_topic(self, augmenter: Augmenter) -> Iterator[Item]:
        rng, taught, everyday = self._rng, self.taught, cycle(self.background, self._rng)
        while True:
            kind = rng.random()
            if kind < 0.5 and self.background:
                words: Sequence[str] = next(everyday)
            elif kind < 0.75:
                words = augmenter.hollow(rng.choice(taught).words)
            else:
                words = augmenter.nonsense()
            # A subword piece may be several words, as in Chinese.
            yield Item(self.words(" ".join(words)) or tuple(words), ())

    def _generated(self) -> list[Item]:
        """At least one for each intent that has rules."""
        wanted = min(SAMPLES_A_RULE * self._rule_count, MAX_SAMPLES)
        rounds = max(2, wanted // max(len(self._teachers), 1))
        return [item for label in self._teachers for _ in range(rounds) if (item := self._generate(label))]

    def _freshly_generated(self) -> Iterator[Item]:
        for item in cycle(self.generated, self._rng):
            yield self._generate(item.labels[0]) or item

    def _generate(self, label: int) -> Item | None:
        """A sentence from one of the label's rules, if possible one that no other intent's rule claims."""
        rng, best = self._rng, None
        rule = rng.choice(self._teachers[label])
        for _ in range(_SAMPLE_TRIES):
            words = sample(self._rules, rule, rng, self._fillers)
            if not words:
                continue
            if self._sources and rng.random() < _TAIL_SHARE:
                source = rng.choice(self._sources)
                tail = source[rng.randint(len(source) // 3, len(source)) :]
                if self.pointed([*words, *tail]) == self.pointed(words):
                    words += tail
            pointed = self.pointed(words)
            if label in pointed:
                best = Item(tuple(words[:MAX_WORDS]), (label,))
                if len(pointed) == 1:
                    break
        return best

    def _neutral_words(self) -> list[str]:
        """Words to fill a rule's gaps with, as often as they occur."""
        sentences = some(self._sources, MAX_MESSAGES, self._rng) or self.background
        return [word for words in sentences for word in words]

    def _set_phrases(self, examples: Sequence[Item]) -> list[Item]:
        return [
            item
            for item in other_set_phrases(self.languages, examples)
            if self.pointed(item.words) in ((), item.labels) and item.labels[0] not in self.vetoed(item.words)
        ]

    def _names(self) -> list[Item]:
        """An intent's name is often its shortest example.

        Words that all names share say nothing, and nor do two names that read alike.
        """
        spaced = (_NAME_BREAK.sub(" ", label) for label in self.labels)
        names = [self.words(name) for name in spaced]
        common = set.intersection(*map(set, names)) if len(names) > 1 else set()
        kept = [tuple(word for word in name if word not in common) for name in names]
        counts = Counter(kept)
        return [Item(words, (i,)) for i, words in enumerate(kept) if words and counts[words] == 1]

    def words(self, text: str) -> Words:
        return tuple(token.word for token in self._tokens(text))

    def _tokens(self, text: str) -> list[Token]:
        return tokenize(text, self._rules.language)[:MAX_WORDS]

    def _scan(self, words: Sequence[str]) -> Scan:
        return self._rules.scan([Token(word, i, i + 1) for i, word in enumerate(words)])


def some(items: Sequence[T], limit: int, rng: random.Random) -> list[T]:
    return list(items) if len(items) <= limit else rng.sample(items, limit)


def balanced(items: Sequence[Item], limit: int, rng: random.Random) -> list[Item]:
    """Up to `limit` items, or one for each label if that is more, taken from the labels in turn."""
    seen: Counter[tuple[int, ...]] = Counter()
    turns = []
    for item in rng.sample(items, len(items)):
        turns.append((seen[item.labels], item))
        seen[item.labels] += 1
    return [item for _, item in sorted(turns, key=lambda turn: turn[0])[: max(limit, len(seen))]]


def cycle(items: Sequence[T], rng: random.Random) -> Iterator[T]:
    while items:
        yield from rng.sample(items, len(items))


def labels_of(intents: Iterable[str | None], rules: RuleSet, recipe: Recipe) -> list[str]:
    """What a model will know: the examples' intents and, if it can learn from rules, theirs."""
    labels = {intent for intent in intents if intent is not None} | (
        rules.intents if recipe.augmentation else set()
    )
    if labels:
        return sorted(labels)
    if rules.intents:
        raise TrainingError(
            f"The recipe {recipe.name} learns from examples alone. Add examples, or train default or fast."
        )
    raise TrainingError(
        "There is nothing to learn from. Add examples with an intent, or rules, and train again."
    )


def _hold_out(items: list[Item], rng: random.Random) -> tuple[list[Item], list[Item]]:
    """Sets examples aside to calibrate on, where there are enough that they will not be missed."""
    sizes = Counter(item.labels for item in items)
    spare = [i for i, item in enumerate(items) if sizes[item.labels] >= _PLENTY]
    count = min(len(spare) // 15, _MOST_HELD_OUT)
    held = set(rng.sample(spare, count)) if count >= _LEAST_HELD_OUT else set()
    return [item for i, item in enumerate(items) if i not in held], [items[i] for i in sorted(held)]
