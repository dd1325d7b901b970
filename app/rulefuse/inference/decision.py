"""The decision: vetoes, then plain rules, then the model with hints, then the fallback.

`Classifier.plan` is the one path from a text to its answer. An engine runs it: see `engine.py`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from rulefuse.data.answer import (
    Answer,
    CloseRule,
    Entity,
    Explanation,
    Origin,
    Part,
    Ranked,
    Reason,
    RuleMatch,
    TieBreak,
    WeighedWord,
)
from rulefuse.data.query import PLAIN, Query
from rulefuse.data.settings import ProjectSettings
from rulefuse.errors import InvalidInput
from rulefuse.inference.engine import Plan, Stage, consult, run_all
from rulefuse.inference.entities import EntityFinder
from rulefuse.inference.fallback import refusal
from rulefuse.inference.focus import focus, needs_focus
from rulefuse.inference.model import IntentModel, Message, Prediction
from rulefuse.inference.opinion import Opinion
from rulefuse.inference.parts import requests_in
from rulefuse.inference.phrasing import Phrasing, StoredPhrasing
from rulefuse.patterns import Match, RuleSet, Scan, near_misses
from rulefuse.text.languages import languages_of
from rulefuse.text.tokenizer import Token, tokenize

NEAR_MISSES = 5
_DEFAULTS = ProjectSettings()

Verdict = tuple[Origin, Reason | None, list[Ranked]]


@dataclass(slots=True)
class RuleResult:
    """What the live rules say of a message. `deciders` and `hinted` name intents, strongest rule first."""

    message: Message
    scan: Scan
    allowed: frozenset[str]
    deciders: list[str]
    hinted: list[str]
    decided_elsewhere: bool
    needs_model: bool


@dataclass(slots=True)
class Assessment:
    """An answer, with the network's own ranking: without live rules or the fallback."""

    answer: Answer
    network: list[Ranked]
    message: Message


class Classifier:
    """`taught` has the intents that have examples. `revision` and `model_number` go into each answer."""

    def __init__(
        self,
        rules: RuleSet,
        model: IntentModel | None,
        taught: frozenset[str],
        settings: ProjectSettings = _DEFAULTS,
        revision: int = 0,
        model_number: int | None = None,
    ) -> None:
        if model:
            rules = rules.with_edges(model.edges)
        self.rules, self.model, self.taught, self.settings = rules, model, taught, settings
        self.revision, self.model_number = revision, model_number
        self.intents = rules.intents | taught
        self._labels = model.labels if model else ()
        self._index = {label: i for i, label in enumerate(self._labels)}
        self._retired = self._outside(self.intents)
        self._stages = (Stage(model.first_stage, True), Stage(model.predict, False)) if model else ()
        self._entities = EntityFinder(rules, model.tagger if model else None, self._stages, settings)

    def with_rules(self, rules: RuleSet) -> "Classifier":
        return Classifier(rules, self.model, self.taught, self.settings, self.revision, self.model_number)

    def with_threshold(self, threshold: float) -> "Classifier":
        settings = self.settings.model_copy(update={"threshold": threshold})
        return Classifier(self.rules, self.model, self.taught, settings, self.revision, self.model_number)

    def classify(self, texts: Sequence[str], query: Query = PLAIN) -> list[Answer]:
        self.narrow(query.intents)  # A wrong name is an error even where there is no text.
        return run_all(self.plan(text, query) for text in texts)

    def assess(self, texts: Sequence[str], query: Query = PLAIN) -> list[Assessment]:
        return run_all(self.assessment(text, query) for text in texts)

    def assessment(self, text: str, query: Query) -> Plan[Assessment]:
        """Runs the model wherever it can, also where a rule decides."""
        answer, reading, prediction = yield from self._plan(text, query, True)
        return Assessment(answer, self._network_ranking(prediction, query.top_k), reading.message)

    def plan(self, text: str, query: Query) -> Plan[Answer]:
        answer, reading, prediction = yield from self._plan(text, query, query.explain)
        if query.multiple:
            answer.parts = yield from self._parts(answer, reading.message, query)
        if query.explain:
            answer.explanation = self._explanation(answer, reading, prediction, query.top_k)
        return answer

    def _plan(
        self, text: str, query: Query, always_predict: bool
    ) -> Plan[tuple[Answer, RuleResult, Prediction | None]]:
        reading = self._read(text, self.narrow(query.intents))
        prediction = None
        if reading.needs_model or (always_predict and self.model and reading.message.tokens):
            [prediction] = yield from consult(self._stages, [reading.message])
        opinion = self._opinion(reading, prediction if reading.needs_model else None, query.top_k)
        if (
            self.model
            and (phrasing := self.model.phrasing)
            and opinion.source != "rule"
            and needs_focus(phrasing, reading.message, opinion)
            and not (reading.decided_elsewhere or self.model.was_taught(text))
        ):
            ask = partial(self._ask, reading.allowed, query.top_k, False)
            opinion = yield from focus(phrasing, reading.message, opinion, ask, self.settings.threshold > 0)
        answer = self._answer(reading, opinion, query)
        answer.entities = yield from self._entities.plan(
            reading.message, reading.scan, answer.intent, prediction, query
        )
        if start := opinion.start:
            tail = self._read(text[start:], reading.allowed)
            late = yield from self._entities.plan(tail.message, tail.scan, answer.intent, None, query)
            answer.entities = [e for e in answer.entities if e.end <= start] + _moved(late, start)
        return answer, reading, prediction

    def _ask(
        self, allowed: frozenset[str], top_k: int, ruled: bool, texts: Sequence[str]
    ) -> Plan[list[Opinion]]:
        """About pieces of a message. Rules decide only if `ruled`: `^` and `$` mean the ends of a request."""
        readings = [self._read(text, allowed) for text in texts]
        if not ruled:
            readings = [replace(r, deciders=[], decided_elsewhere=False, needs_model=True) for r in readings]
        found = iter((yield from consult(self._stages, [r.message for r in readings if r.needs_model])))
        return [self._opinion(r, next(found) if r.needs_model else None, top_k) for r in readings]

    def _parts(self, whole: Answer, message: Message, query: Query) -> Plan[list[Part]]:
        """Each request is answered as if it had come alone."""
        text, parts = message.text, []
        ask = partial(self._ask, self.narrow(query.intents), 1, True)
        heed = self.settings.threshold > 0
        for start, end in (yield from requests_in(self._phrasing, message, whole.intent, ask, heed)):
            answer, _, _ = yield from self._plan(text[start:end], query, False)
            if answer.intent is not None:
                parts.append(
                    Part(start, end, answer.intent, answer.confidence, _moved(answer.entities, start))
                )
        if parts or whole.intent is None:
            return parts
        return [Part(0, len(text), whole.intent, whole.confidence, list(whole.entities))]

    @cached_property
    def _phrasing(self) -> Phrasing:
        if self.model and self.model.phrasing:
            return self.model.phrasing
        return Phrasing(languages_of(self.rules.language, []), (), StoredPhrasing())

    def narrow(self, intents: Collection[str] | None) -> frozenset[str]:
        """The intents in the running for a request that names `intents`."""
        if intents is None:
            return self.intents
        wanted = frozenset(intents)
        if unknown := sorted(wanted - self.intents):
            close = get_close_matches(unknown[0], self.intents, n=1)
            advice = f" Did you mean {close[0]!r}?" if close else ""
            raise InvalidInput(f"The project has no intent {', '.join(map(repr, unknown[:10]))}.{advice}")
        return wanted

    def _read(self, text: str, allowed: frozenset[str]) -> RuleResult:
        tokens = tokenize(text, self.rules.language)
        scan = self.rules.scan(tokens, text)
        vetoed = {m.rule.intent for m in scan.matches if m.rule.mode == "veto"}
        if vetoed:
            allowed = allowed - vetoed
        matches = sorted(scan.matches, key=_strength) if len(scan.matches) > 1 else scan.matches
        pointed = _intents(matches, "decide", vetoed)
        deciders = [intent for intent in pointed if intent in allowed]
        if deciders:
            needs_model = len(deciders) > 1 and all(intent in self._index for intent in deciders)
        else:
            needs_model = bool(tokens) and self.model is not None
        message = Message(text, tokens, scan, self.rules.digest)
        hinted = _intents(matches, "hint", ())
        return RuleResult(
            message, scan, allowed, deciders, hinted, bool(pointed) and not deciders, needs_model
        )

    def _opinion(self, reading: RuleResult, prediction: Prediction | None, top_k: int) -> Opinion:
        source, reason, ranking = self._decide(reading, prediction, top_k)
        return Opinion(
            source, reason, ranking, prediction.familiarity if prediction and source != "rule" else 1.0
        )

    def _answer(self, reading: RuleResult, opinion: Opinion, query: Query) -> Answer:
        source, reason, ranking = opinion.source, opinion.reason, opinion.ranking[: query.top_k]
        if opinion.familiarity < 1 and self.model and self.model.counts_scope:
            # The softmax is the chance of each intent, given that the message has one.
            ranking = [Ranked(r.intent, r.confidence * opinion.familiarity) for r in ranking]
        intent, confidence = (None, 0.0) if reason else (ranking[0].intent, ranking[0].confidence)
        text, tokens = reading.message.text, reading.message.tokens
        matches = [
            RuleMatch(m.rule.id, m.rule.intent, m.rule.mode, *_offsets(tokens, m.first, m.last))
            for m in reading.scan.matches
            if m.rule.intent is not None
        ]
        return Answer(
            text,
            intent,
            confidence,
            source,
            reason,
            ranking,
            matches,
            [],
            self.revision,
            self.model_number,
        )

    def _explanation(
        self, answer: Answer, reading: RuleResult, prediction: Prediction | None, top_k: int
    ) -> Explanation:
        message = reading.message
        ranking = self._network_ranking(prediction, top_k)
        words, label = [], None
        if self.model and ranking:
            label = answer.intent if answer.intent in self._index else ranking[0].intent
            words = [
                WeighedWord(message.text[token.start : token.end], token.start, token.end, float(weight))
                for token, weight in zip(message.tokens, self.model.weigh(message, label), strict=True)
            ]
        close = [
            CloseRule(
                m.rule.id,
                m.rule.intent,
                m.rule.pattern,
                *_offsets(message.tokens, m.first, m.last),
                m.expected,
            )
            for m in near_misses(self.rules, reading.scan, NEAR_MISSES)
        ]
        familiarity = float(prediction.familiarity) if prediction else None
        return Explanation(ranking, familiarity, words, close, label, _tie_break(reading))

    def _network_ranking(self, prediction: Prediction | None, top_k: int) -> list[Ranked]:
        return self._rank(_softmax(prediction.logits), self._retired, top_k) if prediction else []

    def _decide(self, reading: RuleResult, prediction: Prediction | None, top_k: int) -> Verdict:
        if reading.deciders:
            if prediction is None:
                return "rule", None, _shared(reading.deciders)
            among = [self._index[intent] for intent in reading.deciders]
            shares = _softmax(self._hinted(prediction, reading)[among]).tolist()
            return "rule", None, sorted(map(Ranked, reading.deciders, shares), key=lambda r: -r.confidence)
        if not reading.message.tokens:
            return "fallback", "empty", []
        reason, ranking = self._consult(reading, prediction, top_k) if prediction else ("no_model", [])
        if reading.decided_elsewhere:
            return "fallback", "excluded", ranking
        if reason is None:
            return "model", None, ranking
        if untrained := [i for i in reading.hinted if i in reading.allowed and i not in self._index]:
            return "rule", None, _shared(untrained)
        return "fallback", reason, ranking

    def _consult(
        self, reading: RuleResult, prediction: Prediction, top_k: int
    ) -> tuple[Reason | None, list[Ranked]]:
        # The softmax spans every label, so taking intents out never makes the rest more certain.
        shares = _softmax(self._hinted(prediction, reading))
        out = self._retired if reading.allowed is self.intents else self._outside(reading.allowed)
        ranking = self._rank(shares, out, max(top_k, 2))
        best, runner_up = ([r.confidence for r in ranking] + [0.0, 0.0])[:2]
        reason: Reason | None = refusal(best, runner_up, prediction.familiarity, self.settings.threshold)
        if reason != "unfamiliar" and out and shares[out].max() > best:
            reason = "excluded"
        return reason, ranking

    def _hinted(self, prediction: Prediction, reading: RuleResult) -> NDArray[np.float32]:
        known = [self._index[intent] for intent in reading.hinted if intent in self._index]
        if not known or self.model is None:
            return prediction.logits
        logits = prediction.logits.copy()
        for i in known:
            logits[i] += self.model.hint_weight
        return logits

    def _outside(self, allowed: frozenset[str]) -> list[int]:
        return [i for i, label in enumerate(self._labels) if label not in allowed]

    def _rank(self, shares: NDArray[np.float32], out: list[int], top_k: int) -> list[Ranked]:
        order = -shares
        if out:
            order[out] = 1.0
        best = order.argsort(kind="stable")[: min(top_k, len(shares) - len(out))]
        return [
            Ranked(self._labels[i], share)
            for i, share in zip(best.tolist(), shares[best].tolist(), strict=True)
        ]


def _moved(entities: list[Entity], by: int) -> list[Entity]:
    return [replace(entity, start=entity.start + by, end=entity.end + by) for entity in entities]


def _strength(match: Match) -> tuple[int, int]:
    return -match.literals, match.index


def _tie_break(reading: RuleResult) -> TieBreak | None:
    if len(reading.deciders) < 2:
        return None
    if reading.needs_model:
        return "model"
    deciding = [match for match in reading.scan.matches if match.rule.mode == "decide"]
    first, second = (max(m.literals for m in deciding if m.rule.intent == i) for i in reading.deciders[:2])
    return "words" if first > second else "order"


def _intents(matches: list[Match], mode: str, skip: Collection[str | None]) -> list[str]:
    named = {m.rule.intent: None for m in matches if m.rule.mode == mode}
    return [intent for intent in named if intent is not None and intent not in skip]


def _shared(intents: list[str]) -> list[Ranked]:
    return [Ranked(intent, 1 / len(intents)) for intent in intents]


def _offsets(tokens: list[Token], first: int, last: int) -> tuple[int, int]:
    return tokens[first].start, tokens[last - 1].end


def _softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    # On a few dozen numbers, `max` and `sum` spend most of their time in Python wrappers.
    shares: NDArray[np.float32] = np.exp(logits - logits[logits.argmax()])
    shares /= np.add.reduce(shares)
    return shares
