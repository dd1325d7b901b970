"""Orders unlabelled messages by how much a label would teach, with near-duplicates grouped.

Answers that are likely wrong come first. Every third place goes to a random sample, which measures the bot.
The refused messages are also gathered into topics, each of which may be an intent that the project lacks.

The pipeline costs several times what the model alone does. So the model alone says which messages may come
next, and without topics only those go through the pipeline. Every answer that is given is the pipeline's.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from heapq import heappop, heappush, nsmallest
from itertools import chain, count, islice, zip_longest
from math import log2
from typing import Literal, TypeVar

from rulefuse.data.answer import Entity, Origin, Ranked
from rulefuse.data.query import Query
from rulefuse.inference.model.intent_model import Message
from rulefuse.inference.pipeline import Assessment, Classifier
from rulefuse.inference.runtime.engine import run_all
from rulefuse.quality.near_duplicates import near_duplicates
from rulefuse.quality.topics import by_meaning, names
from rulefuse.text import tokenize

T = TypeVar("T")
Doubt = Literal["feedback", "disagreement", "close_call", "fallback", "none"]

SURE = 0.9
GUESSES = 5
# So many of the messages are kept for samples, and never picked for their doubt: taking the doubtful ones out
# first would flatter the bot. `SAMPLES` of them wait at a time.
SAMPLE_SHARE, SAMPLES = 0.25, 100
# A label on a near refusal mends less than one on a wrong answer, and counts as much as an answer at 0.8.
_REFUSAL_WORTH = 0.5
# After so much feedback the samples resume, or a bot that reports every answer would never be measured.
_FIRST_FEEDBACK = 20
# So many messages go through the model together, and so many groups are looked at ahead of need.
_CHUNK, _AHEAD = 256, 32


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
        return _worth(self.uncertainty, self.messages)


@dataclass(frozen=True)
class Topic:
    """Refused messages that mean much the same, the most typical first.

    `name` is a suggestion. `nearest` is the known intent that most of them came closest to, if there is one.
    """

    name: str
    nearest: str | None
    messages: list[Unlabelled]


@dataclass(frozen=True)
class Review:
    """`total` counts the later groups too, as if their near-duplicates all got the same answer."""

    groups: list[Group]
    total: int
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


def review(
    classifier: Classifier, messages: Sequence[Unlabelled], with_topics: bool = True, most: int | None = None
) -> Review:
    """The first `most` groups. Their messages lack the tagger's entities, which `tagged` finds."""
    classifier = classifier.with_model(classifier.model and classifier.model.remembering())
    answers = _Answers(classifier)
    picked: dict[str, Unlabelled | None] = dict.fromkeys(picks((m.text, m.feedback) for m in messages))
    picked |= {m.text: m for m in messages if m.text in picked}
    reported = [m for m in messages if m.feedback and m.text not in picked]
    commonest_first = sorted(messages, key=lambda message: -message.times)
    others = [m for m in commonest_first if not m.feedback and m.text not in picked]
    if with_topics:
        answers.find(commonest_first)
    topics = _topics(classifier, answers.refused) if with_topics else []
    expected = list(_expected_uncertainties(classifier, others))
    alike = [
        (max(expected[i] for i in members), [others[i] for i in members])
        for members in near_duplicates([m.text for m in others], classifier.rules.language)
    ]
    doubtful = chain(answers.singles(reported[_FIRST_FEEDBACK:]), _worthiest_first(alike, answers))
    samples = (replace(one, sample=True) for one in answers.singles(list(filter(None, picked.values()))))
    mixed = filter(None, chain.from_iterable(zip_longest(doubtful, doubtful, samples)))
    groups = list(islice(chain(answers.singles(reported[:_FIRST_FEEDBACK]), mixed), most))
    total = len(picked) + len(reported) + sum(len(answers.grouped(members)) or 1 for _, members in alike)
    return Review(groups, total, topics)


def tagged(classifier: Classifier, messages: Iterable[Unlabelled]) -> dict[int, Unlabelled]:
    """A review's messages by id, with all their entities."""
    found = {message.id: message for message in messages}
    if not (classifier.model and classifier.model.tagger):
        return found
    answers = classifier.classify([message.text for message in found.values()])
    return {
        m.id: replace(m, entities=tuple(a.entities)) for m, a in zip(found.values(), answers, strict=True)
    }


class _Answers:
    """What the pipeline makes of messages, each of which goes through it once at most."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._singles: dict[int, Group] = {}
        self.refused: list[tuple[Group, Message]] = []

    def find(self, messages: Iterable[Unlabelled]) -> None:
        for chunk in _chunks([message for message in messages if message.id not in self._singles], _CHUNK):
            assessed = self._classifier.assess([message.text for message in chunk], Query(top_k=GUESSES))
            for message, found in zip(chunk, assessed, strict=True):
                single = self._singles[message.id] = _single(self._classifier, message, found)
                if found.answer.intent is None and found.message.tokens:
                    self.refused.append((single, found.message))

    def singles(self, messages: Sequence[Unlabelled]) -> Iterator[Group]:
        for chunk in _chunks(messages, _AHEAD):
            self.find(chunk)
            yield from (self._singles[message.id] for message in chunk)

    def grouped(self, messages: Iterable[Unlabelled]) -> list[Group]:
        """One group for each answer, of those that are found."""
        by_answer: dict[str | None, list[Group]] = {}
        for message in messages:
            if single := self._singles.get(message.id):
                by_answer.setdefault(single.intent, []).append(single)
        return [
            replace(own[0], messages=[single.messages[0] for single in own]) if len(own) > 1 else own[0]
            for own in by_answer.values()
        ]


def _expected_uncertainties(classifier: Classifier, messages: Sequence[Unlabelled]) -> Iterator[float]:
    """By the model alone. Where a rule matches, or there is no model, anything is possible."""
    model, rules, threshold = classifier.model, classifier.rules, classifier.settings.threshold
    for chunk in _chunks(messages, _CHUNK):
        found = [1.0] * len(chunk)
        if model:
            plain = {}
            for place, message in enumerate(chunk):
                scan = rules.scan(tokens := tokenize(message.text, rules.language), message.text)
                if not any(match.rule.intent for match in scan.matches):
                    plain[place] = Message(message.text, tokens, scan, rules.digest)
            [predictions] = run_all([model.consult(list(plain.values()), threshold)])
            for place, prediction in zip(plain, predictions, strict=True):
                best = prediction.probabilities.item(prediction.probabilities[:-1].argmax())
                found[place] = _uncertainty(best, answered=best >= threshold)
        yield from found


def _worthiest_first(alike: list[tuple[float, list[Unlabelled]]], answers: _Answers) -> Iterator[Group]:
    """Of near-duplicates and their expected uncertainty. A group waits while others promise more."""
    ahead: list[tuple[float, int, Group]] = []
    places = count()
    for chunk in _chunks(sorted(alike, key=lambda pair: -_worth(*pair)), _AHEAD):
        while ahead and -ahead[0][0] >= _worth(*chunk[0]):
            yield heappop(ahead)[2]
        answers.find(message for _, members in chunk for message in members)
        for _, members in chunk:
            for group in answers.grouped(members):
                heappush(ahead, (-group.worth, next(places), group))
    yield from (group for _, _, group in sorted(ahead))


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
        doubt = "fallback"
        uncertainty = _uncertainty(answer.ranking[0].confidence if answer.ranking else 0.1, answered=False)
    elif comparable and network and network[0].intent != answer.intent:
        doubt, uncertainty = "disagreement", 0.5 + network[0].confidence / 2
    else:
        doubt = "close_call" if answer.confidence < SURE else "none"
        uncertainty = _uncertainty(answer.confidence, answered=True)
    doubt = "feedback" if message.feedback else doubt
    shown = replace(message, entities=tuple(answer.entities)) if answer.entities else message
    return Group([shown], doubt, answer.intent, answer.source, guesses, uncertainty)


def _uncertainty(confidence: float, answered: bool) -> float:
    return 1 - confidence if answered else _REFUSAL_WORTH * confidence


def _worth(uncertainty: float, messages: Iterable[Unlabelled]) -> float:
    """A label is worth more the more traffic it mends."""
    return uncertainty * (1 + log2(sum(message.times for message in messages)))


def _chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
