"""`Classifier.plan` is the one path from a text to its answer. An engine runs it: see `engine.py`.

The judge decides on the whole message, `focus` takes a second look at some, and then come entities and parts.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, partial

from rulefuse.data.answer import (
    Answer,
    Entity,
    Part,
    Ranked,
    RuleMatch,
)
from rulefuse.data.query import PLAIN, Query
from rulefuse.data.settings import ProjectSettings
from rulefuse.errors import InvalidInput
from rulefuse.inference.entities import EntityFinder
from rulefuse.inference.explanation import explain, offsets
from rulefuse.inference.focus import focus, needs_focus
from rulefuse.inference.judge import Judge, RuleResult
from rulefuse.inference.model.intent_model import IntentModel, Message, Prediction
from rulefuse.inference.opinion import Opinion
from rulefuse.inference.parts import requests_in
from rulefuse.inference.phrasing import Phrasing, StoredPhrasing
from rulefuse.inference.runtime.engine import Plan, Stage, consult, run_all
from rulefuse.patterns import RuleSet
from rulefuse.text.languages import languages_of

_DEFAULTS = ProjectSettings()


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
        self._judge = Judge(rules, model, self.intents, settings.threshold)
        self._stages = (Stage(model.first_stage, True), Stage(model.predict, False)) if model else ()
        self._entities = EntityFinder(rules, model.tagger if model else None, settings)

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
        return Assessment(answer, self._judge.network_ranking(prediction, query.top_k), reading.message)

    def plan(self, text: str, query: Query) -> Plan[Answer]:
        answer, reading, prediction = yield from self._plan(text, query, query.explain)
        if query.multiple:
            answer.parts = yield from self._parts(answer, reading.message, query)
        if query.explain:
            answer.explanation = explain(self._judge, answer, reading, prediction, query.top_k)
        return answer

    def _plan(
        self, text: str, query: Query, always_predict: bool
    ) -> Plan[tuple[Answer, RuleResult, Prediction | None]]:
        reading = self._judge.read(text, self.narrow(query.intents))
        prediction = None
        if reading.needs_model or (always_predict and self.model and reading.message.tokens):
            [prediction] = yield from consult(self._stages, [reading.message])
        opinion = self._judge.opinion(reading, prediction if reading.needs_model else None, query.top_k)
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
            tail = self._judge.read(text[start:], reading.allowed)
            late = yield from self._entities.plan(tail.message, tail.scan, answer.intent, None, query)
            answer.entities = [e for e in answer.entities if e.end <= start] + _moved(late, start)
        return answer, reading, prediction

    def _ask(
        self, allowed: frozenset[str], top_k: int, ruled: bool, texts: Sequence[str]
    ) -> Plan[list[Opinion]]:
        """About pieces of a message. Rules decide only if `ruled`: `^` and `$` mean the ends of a request."""
        readings = [self._judge.read(text, allowed) for text in texts]
        if not ruled:
            readings = [replace(r, deciders=[], decided_elsewhere=False, needs_model=True) for r in readings]
        found = iter((yield from consult(self._stages, [r.message for r in readings if r.needs_model])))
        return [self._judge.opinion(r, next(found) if r.needs_model else None, top_k) for r in readings]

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

    def _answer(self, reading: RuleResult, opinion: Opinion, query: Query) -> Answer:
        source, reason, ranking = opinion.source, opinion.reason, opinion.ranking[: query.top_k]
        if opinion.familiarity < 1 and self.model and self.model.counts_scope:
            # The softmax is the chance of each intent, given that the message has one.
            ranking = [Ranked(r.intent, r.confidence * opinion.familiarity) for r in ranking]
        intent, confidence = (None, 0.0) if reason else (ranking[0].intent, ranking[0].confidence)
        text, tokens = reading.message.text, reading.message.tokens
        matches = [
            RuleMatch(m.rule.id, m.rule.intent, m.rule.mode, *offsets(tokens, m.first, m.last))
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


def _moved(entities: list[Entity], by: int) -> list[Entity]:
    return [replace(entity, start=entity.start + by, end=entity.end + by) for entity in entities]
