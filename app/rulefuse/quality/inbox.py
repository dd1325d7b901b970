"""Orders unlabelled messages by how much a label would teach, with near-duplicates grouped.

Answers that are likely wrong come first. Every third place goes to a random sample, which measures the bot.
The refused messages are also gathered into topics, each of which may be an intent that the project lacks.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from heapq import nsmallest
from itertools import chain, count, zip_longest
from math import ceil, log2
from typing import Literal, TypeVar

from rulefuse.data.answer import Entity, Origin, Ranked
from rulefuse.data.query import Query
from rulefuse.inference.model.intent_model import Message
from rulefuse.inference.pipeline import Assessment, Classifier
from rulefuse.quality.topics import by_meaning, names
from rulefuse.text import Token

Doubt = Literal["feedback", "disagreement", "close_call", "fallback", "none"]

SIMILAR = 0.65
SURE = 0.9
GUESSES = 5
# So many of the messages are kept for samples, and never picked for their doubt: taking the doubtful ones out
# first would flatter the bot. `SAMPLES` of them wait at a time.
SAMPLE_SHARE, SAMPLES = 0.25, 100
# A label on a near refusal mends less than one on a wrong answer, and counts as much as an answer at 0.8.
_REFUSAL_WORTH = 0.5
# After so much feedback the samples resume, or a bot that reports every answer would never be measured.
_FIRST_FEEDBACK = 20
_COMPARED_CHARS = 300
_TRIED = 10
_CHUNK = 256


@dataclass(frozen=True)
class Unlabelled:
    """`entities` are those of its answer."""

    id: int
    text: str
    times: int
    uploaded: bool = False
    entities: tuple[Entity, ...] = ()
    feedback: bool = False


@dataclass(frozen=True)
class Group:
    """Messages that are nearly the same and get the same answer. The figures are of the first."""

    messages: list[Unlabelled]
    doubt: Doubt
    intent: str | None
    source: Origin
    guesses: list[Ranked]
    uncertainty: float
    sample: bool = False

    @property
    def worth(self) -> float:
        """A label is worth more the more traffic it mends."""
        return self.uncertainty * (1 + log2(sum(message.times for message in self.messages)))


@dataclass(frozen=True)
class Topic:
    """Refused messages that mean much the same, the most typical first.

    `name` is a suggestion. `nearest` is the known intent that most of them came closest to, if there is one.
    """

    name: str
    nearest: str | None
    messages: list[Unlabelled]


Shown = TypeVar("Shown", Group, Topic)


@dataclass(frozen=True)
class Review:
    groups: list[Group]
    topics: list[Topic]


def sampled(texts: Iterable[str]) -> list[str]:
    """The next random picks, in their order. A hash makes them, so they are the same on every replica."""
    draws = ((blake2b(text.encode(errors="replace"), digest_size=4).digest(), text) for text in texts)
    return [text for draw, text in nsmallest(SAMPLES, draws) if int.from_bytes(draw) < SAMPLE_SHARE * 2**32]


def picks(waiting: Iterable[tuple[str, bool]]) -> list[str]:
    """Of the inbox's texts, each with whether it has feedback: the random picks.

    Only the feedback that is shown first is passed over. Feedback is mostly on wrong answers, so passing over
    all of it would flatter the bot.
    """
    reported = count()
    return sampled(text for text, feedback in waiting if not feedback or next(reported) >= _FIRST_FEEDBACK)


def review(classifier: Classifier, messages: Sequence[Unlabelled], with_topics: bool = True) -> Review:
    """Without entities, which `with_entities` finds for the groups that are shown."""
    classifier = classifier.with_model(classifier.model and classifier.model.remembering())
    samples: dict[str, Group | None] = dict.fromkeys(picks((m.text, m.feedback) for m in messages))
    reported, others, shingles, refused = [], [], [], []
    commonest_first = sorted(messages, key=lambda message: -message.times)
    for start in range(0, len(commonest_first), _CHUNK):
        chunk = commonest_first[start : start + _CHUNK]
        assessed = classifier.assess([message.text for message in chunk], Query(top_k=GUESSES))
        for message, found in zip(chunk, assessed, strict=True):
            single = _single(classifier, message, found)
            if message.text in samples:
                samples[message.text] = replace(single, sample=True)
            elif message.feedback:
                reported.append(single)
            else:
                others.append(single)
                shingles.append(_shingles(found.message.tokens))
            if found.answer.intent is None and found.message.tokens:
                refused.append((single, found.message))
    topics = _topics(classifier, refused) if with_topics else []
    places = {message.id: place for place, message in enumerate(messages)}
    reported.sort(key=lambda group: places[group.messages[0].id])
    doubtful = reported[_FIRST_FEEDBACK:] + sorted(_merge(others, shingles), key=lambda group: -group.worth)
    mixed = zip_longest(doubtful[::2], doubtful[1::2], samples.values())
    return Review(reported[:_FIRST_FEEDBACK] + [group for three in mixed for group in three if group], topics)


def with_entities(classifier: Classifier, pages: Sequence[Shown]) -> list[Shown]:
    answers = iter(classifier.classify([message.text for shown in pages for message in shown.messages]))
    return [
        replace(shown, messages=[replace(m, entities=tuple(next(answers).entities)) for m in shown.messages])
        for shown in pages
    ]


def _topics(classifier: Classifier, refused: list[tuple[Group, Message]]) -> list[Topic]:
    """The largest first."""
    clusters = by_meaning(classifier.model, [message for _, message in refused])
    topics = []
    for members, name in zip(clusters, names([[refused[i][1] for i in c] for c in clusters]), strict=True):
        if len(members) > 1:
            singles = [refused[i][0] for i in members]
            [(nearest, votes)] = Counter(
                s.guesses[0].intent if s.guesses else None for s in singles
            ).most_common(1)
            topics.append(
                Topic(name, nearest if 2 * votes > len(singles) else None, [s.messages[0] for s in singles])
            )
    return sorted(topics, key=lambda t: (len(t.messages), sum(m.times for m in t.messages)), reverse=True)


def _single(classifier: Classifier, message: Unlabelled, found: Assessment) -> Group:
    answer, network = found.answer, found.network
    answered = {ranked.intent for ranked in answer.ranking}
    guesses = [*answer.ranking, *(ranked for ranked in network if ranked.intent not in answered)][:GUESSES]
    # A model cannot disagree with a rule whose intent it never saw.
    comparable = answer.source == "rule" and classifier.model and answer.intent in classifier.model.labels
    doubt: Doubt
    if answer.intent is None:
        doubt, uncertainty = (
            "fallback",
            _REFUSAL_WORTH * (answer.ranking[0].confidence if answer.ranking else 0.1),
        )
    elif comparable and network and network[0].intent != answer.intent:
        doubt, uncertainty = "disagreement", 0.5 + network[0].confidence / 2
    else:
        doubt, uncertainty = "close_call" if answer.confidence < SURE else "none", 1 - answer.confidence
    doubt = "feedback" if message.feedback else doubt
    return Group([message], doubt, answer.intent, answer.source, guesses, uncertainty)


def _shingles(tokens: Sequence[Token]) -> frozenset[str]:
    """Runs of three characters, which survive a typo. All numbers count as the same."""
    words = " ".join("0" if token.word[0].isdigit() else token.word for token in tokens)
    text = f" {words[:_COMPARED_CHARS]}  "
    return frozenset([text[i : i + 3] for i in range(len(text) - 2)])


def _merge(singles: list[Group], shingles: list[frozenset[str]]) -> Iterator[Group]:
    """Each joins an earlier leader whose Jaccard similarity reaches SIMILAR.

    Two such sets must share one of their rarest few shingles, so only those are indexed and looked up. Trying
    only the likeliest leaders keeps the cost linear.
    """
    frequency = Counter(chain.from_iterable(shingles))
    ranks = {
        shingle: rank for rank, shingle in enumerate(sorted(sorted(frequency), key=frequency.__getitem__))
    }
    indexes: dict[str | None, dict[int, deque[int]]] = defaultdict(
        lambda: defaultdict(lambda: deque(maxlen=_TRIED))
    )
    for i, (single, own) in enumerate(zip(singles, shingles, strict=True)):
        rarest = sorted(map(ranks.__getitem__, own))[: len(own) - ceil(SIMILAR * len(own)) + 1]
        holders = list(map(indexes[single.intent].__getitem__, rarest))
        votes = Counter(chain.from_iterable(holders))
        for leader, _ in votes.most_common(_TRIED):
            shared = len(own & shingles[leader])
            if shared >= SIMILAR * (len(own) + len(shingles[leader]) - shared):
                singles[leader].messages.extend(single.messages)
                break
        else:
            for leaders in holders:
                leaders.append(i)
            yield single
