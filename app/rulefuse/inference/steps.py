"""The steps from a message to a hypothesis. `pipeline.py` has their order.

Each reads and fills in a `Decision`, and adds its name to `acted` if it did anything. One that needs the
model returns a plan. Most return at once for a short message with no rule and no negating word.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import exp

import numpy as np

from rulefuse.clauses.profiles import Profiles
from rulefuse.clauses.split import Clause, Clauses
from rulefuse.data.answer import Ranked, Reason, StepName
from rulefuse.inference.context import Context
from rulefuse.inference.model.arrays import Floats
from rulefuse.inference.model.intent_model import IntentModel, Message, Prediction
from rulefuse.inference.policy import Hypothesis
from rulefuse.inference.prior import CLEAR_TOPIC
from rulefuse.inference.runtime.engine import Plan
from rulefuse.inference.selection import reason_for, unasked_matches
from rulefuse.patterns import Match, Scan

# On validation data, about this share of the requests for another action had the model's intent after all.
_OTHER_ACTION = 0.1
# An estimate that gives "none" this much seldom differs from the encoder by enough to bring it under a half.
_SURELY_OUT = 0.75
# An intent takes at most this many times its own probability from each that it shares an example with.
_SHARED = 3
# Keeps a division by probabilities that have all rounded to zero finite.
_TINY = 1e-30
UNDECIDED = Hypothesis("model", [], 0.0, refusal="no_model")


class Scorer:
    """A project's model, if it has one, and the place of each intent among its probabilities."""

    def __init__(self, model: IntentModel | None, profiles: Profiles, intents: frozenset[str]) -> None:
        self.model, self.profiles, self.intents = model, profiles, intents
        self.labels = model.labels if model else ()
        self.places: dict[str | None, int] = {label: i for i, label in enumerate((*self.labels, None))}
        self._retired = self._outside(intents)

    def rank(self, probabilities: Floats, allowed: frozenset[str], top_k: int) -> Hypothesis:
        """Nothing is renormalised, so taking intents out never makes the rest more certain."""
        out = self._retired if allowed is self.intents else self._outside(allowed)
        order = -probabilities[:-1]
        if out:
            order[out] = 1.0
        best = order.argsort(kind="stable")[: min(top_k, len(order) - len(out))].tolist()
        ranking = [Ranked(self.labels[i], probabilities.item(i)) for i in best]
        outranked = bool(out and best and probabilities[out].max() > ranking[0].confidence)
        return Hypothesis("model", ranking, 1 - probabilities.item(-1), outranked)

    def shares(self, prediction: Prediction | None, top_k: int) -> list[Ranked]:
        """The model's own ranking, given that the message has one of its intents."""
        if prediction is None:
            return []
        probabilities = prediction.probabilities
        return self.rank(probabilities / (probabilities[:-1].sum() + _TINY), self.intents, top_k).ranking

    def _outside(self, allowed: frozenset[str]) -> list[int]:
        return [i for i, label in enumerate(self.labels) if label not in allowed]


@dataclass(slots=True)
class Decision:
    """One text on its way through the steps."""

    scorer: Scorer
    message: Message
    scan: Scan
    words: list[str]
    allowed: frozenset[str]
    threshold: float
    top_k: int
    acted: list[StepName]
    hypothesis: Hypothesis
    context: Context | None = None
    sifting: bool = False
    """Its answer counts only if it is surely in scope."""
    clauses: Clauses | None = None
    deciders: Sequence[str] = ()
    """The intents in the running whose deciding rules match, strongest rule first."""
    examples: Collection[str | None] = ()
    """The intents that have these very words as an example."""
    settled: bool = False
    """A rule or an example has spoken, so the model may at most choose among the `rivals`."""
    rivals: Sequence[str | None] = ()
    refusal: Reason | None = None
    unasked: Sequence[tuple[Match, Clause]] = ()
    """The matches that do not count, each with the clause that it lies in."""
    hinted: Sequence[str] = ()
    prediction: Prediction | None = None
    probabilities: Floats | None = None
    selected: Sequence[Clause] = ()

    def split(self) -> Clauses:
        """The message is split when its clauses are first needed, and only then."""
        if self.clauses is None:
            self.clauses = self.scorer.profiles.reader.read(self.message.text, self.message.tokens)
            self.acted.append("clauses")
        return self.clauses


def constraints(d: Decision) -> None:
    """Vetoes take intents out of the running, as the request's `intents` already have."""
    if d.scan.matches and (vetoed := _intents(d.scan.matches, "veto")):
        d.allowed = d.allowed.difference(vetoed)
    if d.allowed is not d.scorer.intents:
        d.acted.append("constraints")


def after(d: Decision) -> None:
    """A follow-up is in the running only where one of its `after:` lines matches the history."""
    if d.context and (d.context.barred or d.context.invited):
        d.allowed = d.allowed - d.context.barred
        d.acted.append("after")


def clauses(d: Decision) -> None:
    """A message that may hold a negation is split and marked."""
    if (d.scorer.model or d.scan.matches) and not d.scorer.profiles.reader.cues.isdisjoint(d.words):
        d.split()


def rules(d: Decision) -> None:
    """A deciding rule decides. The model chooses among several intents' rules, if it knows them all."""
    if not d.scan.matches:
        return
    silent = {*_intents(d.scan.matches, "veto"), *(d.context.barred if d.context else ())}
    if not (named := [intent for intent in _asked(d, "decide") if intent not in silent]):
        if d.unasked:
            d.acted.append("rules")
        return
    d.acted.append("rules")
    d.settled = True
    d.deciders = [intent for intent in named if intent in d.allowed]
    d.deciders = _invited(d, d.deciders) or d.deciders
    if not d.deciders:
        d.refusal = "excluded"
    elif len(d.deciders) > 1 and all(intent in d.scorer.places for intent in d.deciders):
        d.rivals = d.deciders
    else:
        d.hypothesis = _by_rule(d.deciders)


def exact_match(d: Decision) -> None:
    """An example's own words get its intent. Of several intents with that example, those allowed compete."""
    model = d.scorer.model
    if d.settled or not (model and d.words and (examples := model.exact(d.message))):
        return
    d.acted.append("exact_match")
    d.examples = examples
    # Small talk that the project lacks is nobody's example, so a hint may still claim it.
    d.settled = None not in examples or model.was_taught(d.message.text)
    left = sorted((i for i in examples if i is None or i in d.allowed), key=d.scorer.places.__getitem__)
    left = [*_invited(d, left)] or left
    if not left:
        d.refusal = "excluded"
    elif len(left) > 1:
        d.rivals = left
    elif left[0] is None:
        d.hypothesis = Hypothesis("model", [], 0.0, refusal="unfamiliar")
    else:
        d.hypothesis = Hypothesis("model", [Ranked(left[0], 1.0)])


def encoder(d: Decision) -> Plan[None] | None:
    """The model reads what is still undecided."""
    if d.hypothesis is UNDECIDED:
        if d.words and d.scorer.model:
            return _consult(d, d.scorer.model)
        refusal = d.refusal or (reason_for(d.unasked[0][1]) if d.unasked else "no_model")
        d.hypothesis = Hypothesis("model", [], 0.0, refusal=refusal if d.words else "empty")
    return None


def _consult(d: Decision, model: IntentModel) -> Plan[None]:
    [prediction] = yield from model.consult([d.message], d.threshold, d.sifting)
    if d.context and prediction.estimated and d.threshold >= model.gate.low:
        # The estimate may refuse a message that is torn between intents, which its history can still decide.
        probabilities = prediction.probabilities
        if probabilities.item(-1) < _SURELY_OUT and probabilities[:-1].max() < model.gate.low:
            [prediction] = yield from model.consult([d.message], 0)
    d.prediction, d.probabilities = prediction, prediction.probabilities
    d.acted.append("encoder")


def hints(d: Decision) -> None:
    """Hints move probability among the intents, and leave that of "none" as it is."""
    if not d.scan.matches:
        return
    d.hinted = _intents(d.scan.matches, "hint")
    places = [d.scorer.places[intent] for intent in d.hinted if intent in d.scorer.places]
    if places and d.scorer.model and d.probabilities is not None:
        d.probabilities = _reweighed(d.probabilities, places, exp(d.scorer.model.hint_weight))
        d.acted.append("hints")


def shared_examples(d: Decision) -> None:
    """The model splits a message among the intents that share examples like it, such as all that have "yes".

    So a follow-up whose turn it is takes the shares of those that it wins over, and a plain intent those of
    the follow-ups that are out of turn. What is far likelier for the other intent is no shared meaning.
    """
    context, model, places = d.context, d.scorer.model, d.scorer.places
    if not (context and model and (context.invited or context.barred)) or d.probabilities is None or d.rivals:
        return
    if d.probabilities.item(-1) >= 0.5:
        return
    moved, running = d.probabilities.tolist(), d.allowed.intersection(model.sharing)
    for takers, invited in (running & context.invited, True), (running - context.invited, False):
        if taker := max(takers, key=lambda intent: (moved[places[intent]], intent), default=None):
            givers = (
                model.sharing[taker] - context.invited if invited else model.sharing[taker] & context.barred
            )
            most = _SHARED * moved[places[taker]]
            for place in sorted(map(places.__getitem__, givers)):
                share = min(moved[place], most)
                moved[place] -= share
                moved[places[taker]] += share
    if (pooled := np.array(moved, np.float32)).max() > d.probabilities.max():
        d.probabilities = pooled
        d.acted.append("shared_examples")


def prior(d: Decision) -> None:
    """What conversations have taught acts as hints do, unless the message is clear or likely out of scope."""
    model, probabilities = d.scorer.model, d.probabilities
    if not (d.context and model and model.prior) or probabilities is None:
        return
    if d.rivals or (probabilities.item(-1) < 0.5 and np.maximum.reduce(probabilities) < CLEAR_TOPIC):
        factors = model.prior.factors(tuple(turn.intent for turn in d.context.turns[-model.prior.context :]))
        d.probabilities = _reweighed(probabilities, slice(len(factors)), factors)
        d.acted.append("prior")


def _reweighed(probabilities: Floats, places: list[int] | slice, factors: float | Floats) -> Floats:
    moved = probabilities.astype(np.float64)
    in_scope = np.add.reduce(moved[:-1])
    moved[places] *= factors
    moved[:-1] *= in_scope / (np.add.reduce(moved[:-1]) + _TINY)
    return moved.astype(np.float32)


def head(d: Decision) -> None:
    """The probabilities rank the rivals, or else all the intents in the running."""
    if d.probabilities is None:
        return
    d.acted.append("head")
    if not d.rivals:
        d.hypothesis = d.scorer.rank(d.probabilities, d.allowed, d.top_k)
        d.hypothesis.refusal = d.refusal
        return
    weights = {intent: d.probabilities.item(d.scorer.places[intent]) + _TINY for intent in d.rivals}
    total = sum(weights.values())
    ranking = [Ranked(intent, weight / total) for intent, weight in weights.items() if intent is not None]
    ranking.sort(key=lambda ranked: -ranked.confidence)
    d.hypothesis = Hypothesis("rule" if d.deciders else "model", ranking, 1 - weights.get(None, 0) / total)


def other_action(d: Decision) -> None:
    """A request for another action than the best intent's is likely out of scope, unless a rule matches."""
    found, sentence = d.hypothesis, d.prediction and d.prediction.sentence
    if d.settled or not sentence or sentence.tags or found.in_scope <= _OTHER_ACTION or found.outranked:
        return
    if found.ranking and d.scorer.profiles.asks_other(sentence.words, found.ranking[0].intent):
        d.hypothesis = found.capped(_OTHER_ACTION)
        d.acted.append("other_action")


def untrained_hint(d: Decision) -> None:
    """A hint for an intent that the model does not know answers, unless the model is clear about another."""
    if not d.hinted or d.settled or d.hypothesis.intent is not None:
        return
    if all(intent in d.scorer.places for intent in d.hinted):
        return
    if untrained := [i for i in _asked(d, "hint") if i in d.allowed and i not in d.scorer.places]:
        d.hypothesis, d.settled = _by_rule(untrained), True
        d.acted.append("untrained_hint")


def _intents(matches: list[Match], mode: str) -> list[str]:
    """Of the matching rules of one mode: those with more literal words first, and then in file order."""
    chosen = sorted((m for m in matches if m.rule.mode == mode), key=lambda m: (-m.literals, m.index))
    return [intent for intent in dict.fromkeys(m.rule.intent for m in chosen) if intent is not None]


def _asked(d: Decision, mode: str) -> list[str]:
    """The same, without the matches that lie in a clause which is no request for their intent."""
    matches, profiles = [m for m in d.scan.matches if m.rule.mode == mode], d.scorer.profiles
    if matches and (d.clauses or profiles.reader.may_inquire(d.message.text, d.words)):
        own = {m: profiles.of_rule(m.rule.intent, d.words[m.first : m.last]) for m in matches}
        if d.clauses or any(profile.refuses_inquiries for profile in own.values()):
            unasked = unasked_matches(d.split(), d.scan, own)
            d.unasked = [*d.unasked, *unasked.items()]
            matches = [match for match in matches if match not in unasked]
    return _intents(matches, mode)


def _invited(d: Decision, rivals: Sequence[str | None]) -> list[str]:
    """A follow-up whose turn it is wins over the other intents with the same example, or a matching rule."""
    return [intent for intent in rivals if intent in d.context.invited] if d.context else []


def _by_rule(intents: Sequence[str]) -> Hypothesis:
    return Hypothesis("rule", [Ranked(intent, 1 / len(intents)) for intent in intents])
