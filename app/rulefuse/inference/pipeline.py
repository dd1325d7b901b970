"""The one path from a text to its answer: `STEPS` in their order, then the choice, then the entities.

`Classifier.plan` is a generator, which an engine runs: see `runtime/engine.py`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial

from rulefuse.clauses.profiles import Profiles
from rulefuse.data.answer import Answer, Entity, Part, Ranked, RuleMatch
from rulefuse.data.query import PLAIN, Query
from rulefuse.data.settings import ProjectSettings
from rulefuse.errors import InvalidInput
from rulefuse.inference import steps
from rulefuse.inference.context import Context, context_of
from rulefuse.inference.entities import EntityFinder
from rulefuse.inference.explanation import explain, offsets
from rulefuse.inference.model.intent_model import IntentModel, Message, Prediction
from rulefuse.inference.parts import requests_in
from rulefuse.inference.policy import CLEAR, Hypothesis, choose
from rulefuse.inference.runtime.engine import Plan, run_all, together
from rulefuse.inference.selection import Selection, may_hide_request
from rulefuse.inference.steps import UNDECIDED, Decision, Scorer
from rulefuse.patterns import RuleSet
from rulefuse.text.languages import languages_of
from rulefuse.text.tokenizer import tokenize

Step = Callable[[Decision], Plan[None] | None]

_DEFAULTS = ProjectSettings()


def clause_selection(d: Decision) -> Plan[None] | None:
    """The clauses that hold the request answer for the message, or it is refused for having none."""
    if d.settled or d.prediction is None:
        return None
    worth = d.clauses or may_hide_request(d.scorer.profiles, d.message.text, d.words, d.hypothesis)
    return _select(d) if worth else None


def _select(d: Decision) -> Plan[None]:
    whole, selection = d.hypothesis, Selection(d.split(), d.scorer.profiles, partial(_ask, d, _CLAUSE_STEPS))
    d.hypothesis, d.selected = yield from selection.select(whole)
    if d.hypothesis is not whole:
        d.acted.append("clause_selection")


def anaphora(d: Decision) -> Plan[None] | None:
    """A message that leans on the last one is read with that one's text in front."""
    model = d.scorer.model
    if d.settled or d.prediction is None or d.hypothesis.refusal == "negated":
        return None
    if not (d.context and d.context.turns and model and model.anaphora):
        return None
    last, language = d.context.turns[-1], d.scan.rules.language
    if not (last.text and last.intent) or d.scorer.profiles.of(last.intent).social:
        return None
    candidates = model.anaphora.candidates(d.message.text, d.message.tokens, language) & d.allowed
    if not candidates - {d.hypothesis.intent}:
        return None
    text = model.anaphora.antecedent(d.context.turns, language)
    return _read_together(d, d.context, text, candidates) if text else None


def _read_together(d: Decision, context: Context, earlier: str, candidates: frozenset[str]) -> Plan[None]:
    [found] = yield from _ask(d, _CLAUSE_STEPS, [f"{earlier} {d.message.text}"])
    profile, reader = d.scorer.profiles.of(found.intent), d.scorer.profiles.reader
    doubtful = profile.refuses_inquiries and reader.may_inquire(d.message.text, d.words)
    if doubtful and profile.inquiries(d.split()):
        return  # After "lock the door", "is it locked?" is still no order.
    if found.source == "model" and found.intent in candidates and found.intent != d.hypothesis.intent:
        d.hypothesis, d.selected, context.antecedent = found, (), earlier
        d.acted.append("anaphora")


_NEED_HISTORY = (steps.after, steps.shared_examples, steps.prior, anaphora)
STEPS: tuple[Step, ...] = (
    steps.constraints,
    steps.after,
    steps.clauses,
    steps.rules,
    steps.exact_match,
    steps.encoder,
    steps.hints,
    steps.shared_examples,
    steps.prior,
    steps.head,
    steps.other_action,
    steps.untrained_hint,
    clause_selection,
    anaphora,
)
_STEPS_ALONE = tuple(step for step in STEPS if step not in _NEED_HISTORY)
# A piece of a message is not split again. No rule decides a clause: `^` and `$` mean the ends of a request.
_PART_STEPS = tuple(step for step in STEPS if step not in (steps.clauses, clause_selection, anaphora))
_CLAUSE_STEPS = tuple(step for step in _PART_STEPS if step is not steps.rules)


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
        responses: Mapping[str, str] | None = None,
    ) -> None:
        if model:
            rules = rules.with_affixes(model.affixes)
        self.rules, self.model, self.taught, self.settings = rules, model, taught, settings
        self.revision, self.model_number = revision, model_number
        self.responses = responses or {}
        self.intents = rules.intents | taught
        profiles = model.profiles if model else Profiles(languages_of(rules.language, []))
        self._scorer = Scorer(model, profiles, self.intents)
        self._entities = EntityFinder(rules, model.tagger if model else None, settings)

    def with_rules(self, rules: RuleSet) -> "Classifier":
        return Classifier(
            rules, self.model, self.taught, self.settings, self.revision, self.model_number, self.responses
        )

    def with_model(self, model: IntentModel | None) -> "Classifier":
        return Classifier(
            self.rules, model, self.taught, self.settings, self.revision, self.model_number, self.responses
        )

    def classify(self, texts: Sequence[str], query: Query = PLAIN) -> list[Answer]:
        self.narrow(query.intents)  # A wrong name is an error even where there is no text.
        return run_all(self.plan(text, query) for text in texts)

    def assess(self, texts: Sequence[str], query: Query = PLAIN) -> list[Assessment]:
        return run_all(self.assessment(text, query) for text in texts)

    def assessment(self, text: str, query: Query) -> Plan[Assessment]:
        """Runs the model wherever it can, also where a rule decides."""
        answer, d = yield from self._answer(text, query)
        prediction = yield from self._prediction(d)
        return Assessment(answer, self._scorer.shares(prediction, query.top_k), d.message)

    def plan(self, text: str, query: Query) -> Plan[Answer]:
        answer, d = yield from self._answer(text, query)
        if query.multiple:
            answer.parts = yield from self._parts(answer, d, query)
        if query.explain:
            answer.explanation = explain(d, answer, (yield from self._prediction(d)), query.top_k)
        return answer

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

    def _answer(self, text: str, query: Query) -> Plan[tuple[Answer, Decision]]:
        threshold = self.settings.threshold if query.threshold is None else query.threshold
        d = _begin(self._scorer, self.rules, text, self.narrow(query.intents), threshold, query.top_k)
        if query.history is not None:
            d.context = context_of(query.history, self.rules)
        found = yield from _run(STEPS if d.context else _STEPS_ALONE, d)
        reason = choose(found, threshold)
        intent, confidence = (None, 0.0) if reason else (found.ranking[0].intent, found.ranking[0].confidence)
        tokens = d.message.tokens
        matches = [
            RuleMatch(m.rule.id, m.rule.intent, m.rule.mode, *offsets(tokens, m.first, m.last))
            for m in d.scan.matches
            if m.rule.intent is not None
        ]
        entities = yield from self._entities.plan(d.message, d.scan, intent, d.prediction, query)
        answer = Answer(
            text,
            intent,
            confidence,
            "fallback" if reason else found.source,
            reason,
            found.ranking[: query.top_k],
            matches,
            entities,
            self.revision,
            self.model_number,
            response=self.responses.get(intent) if intent else None,
        )
        return answer, d

    def _prediction(self, d: Decision) -> Plan[Prediction | None]:
        """The model's, also where the decision needed none."""
        if d.prediction or not (self.model and d.words):
            return d.prediction
        return (yield from self.model.consult([d.message], d.threshold))[0]

    def _parts(self, whole: Answer, d: Decision, query: Query) -> Plan[list[Part]]:
        """Each request is answered as if it had come alone, so another's veto does not count."""
        parts = []
        ask = partial(_ask, replace(d, allowed=self.narrow(query.intents)), _PART_STEPS)
        selection = Selection(d.split(), self._scorer.profiles, ask)
        for start, end in (yield from requests_in(selection, whole.intent)):
            answer, _ = yield from self._answer(whole.text[start:end], query)
            if answer.intent is not None:
                entities = _moved(answer.entities, start)
                parts.append(Part(start, end, answer.intent, answer.confidence, entities, answer.response))
        if parts or whole.intent is None:
            return parts
        return [
            Part(0, len(whole.text), whole.intent, whole.confidence, list(whole.entities), whole.response)
        ]


def _begin(
    scorer: Scorer, rules: RuleSet, text: str, allowed: frozenset[str], threshold: float, top_k: int
) -> Decision:
    tokens = tokenize(text, rules.language)
    scan = rules.scan(tokens, text)
    message, words = Message(text, tokens, scan, rules.digest), [token.word for token in tokens]
    return Decision(scorer, message, scan, words, allowed, threshold, top_k, [], UNDECIDED)


def _run(chosen: Sequence[Step], d: Decision) -> Plan[Hypothesis]:
    for step in chosen:
        if plan := step(d):
            yield from plan
    return d.hypothesis


def _ask(
    whole: Decision, chosen: Sequence[Step], texts: Sequence[str], sifting: bool = False
) -> Plan[list[Hypothesis]]:
    """About pieces of a message. Which of them is selected never depends on the threshold."""
    pieces = [_begin(whole.scorer, whole.scan.rules, t, whole.allowed, CLEAR, whole.top_k) for t in texts]
    for piece in pieces:
        piece.context, piece.sifting = whole.context, sifting
    return together(_run(chosen, piece) for piece in pieces)


def _moved(entities: list[Entity], by: int) -> list[Entity]:
    return [replace(entity, start=entity.start + by, end=entity.end + by) for entity in entities]
