"""Decides on one piece of text: vetoes, then plain rules, then the model with hints, then the fallback."""

from collections.abc import Collection
from dataclasses import dataclass

from rulefuse.data.answer import Origin, Ranked, Reason
from rulefuse.inference.fallback import refusal
from rulefuse.inference.model.arrays import Floats, softmax
from rulefuse.inference.model.intent_model import IntentModel, Message, Prediction
from rulefuse.inference.opinion import Opinion
from rulefuse.patterns import Match, RuleSet, Scan
from rulefuse.text.tokenizer import tokenize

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


class Judge:
    """Never runs the model: `read` says whether `opinion` needs a prediction."""

    def __init__(
        self, rules: RuleSet, model: IntentModel | None, intents: frozenset[str], threshold: float
    ) -> None:
        self.rules, self.model, self.intents, self._threshold = rules, model, intents, threshold
        self._labels = model.labels if model else ()
        self._index = {label: i for i, label in enumerate(self._labels)}
        self._retired = self._outside(intents)

    def read(self, text: str, allowed: frozenset[str]) -> RuleResult:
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

    def opinion(self, reading: RuleResult, prediction: Prediction | None, top_k: int) -> Opinion:
        source, reason, ranking = self._decide(reading, prediction, top_k)
        return Opinion(
            source, reason, ranking, prediction.familiarity if prediction and source != "rule" else 1.0
        )

    def network_ranking(self, prediction: Prediction | None, top_k: int) -> list[Ranked]:
        return self._rank(softmax(prediction.logits), self._retired, top_k) if prediction else []

    def _decide(self, reading: RuleResult, prediction: Prediction | None, top_k: int) -> Verdict:
        if reading.deciders:
            if prediction is None:
                return "rule", None, _shared(reading.deciders)
            among = [self._index[intent] for intent in reading.deciders]
            shares = softmax(self._hinted(prediction, reading)[among]).tolist()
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
        shares = softmax(self._hinted(prediction, reading))
        out = self._retired if reading.allowed is self.intents else self._outside(reading.allowed)
        ranking = self._rank(shares, out, max(top_k, 2))
        best, runner_up = ([r.confidence for r in ranking] + [0.0, 0.0])[:2]
        reason: Reason | None = refusal(best, runner_up, prediction.familiarity, self._threshold)
        if reason != "unfamiliar" and out and shares[out].max() > best:
            reason = "excluded"
        return reason, ranking

    def _hinted(self, prediction: Prediction, reading: RuleResult) -> Floats:
        known = [self._index[intent] for intent in reading.hinted if intent in self._index]
        if not known or self.model is None:
            return prediction.logits
        logits = prediction.logits.copy()
        for i in known:
            logits[i] += self.model.hint_weight
        return logits

    def _outside(self, allowed: frozenset[str]) -> list[int]:
        return [i for i, label in enumerate(self._labels) if label not in allowed]

    def _rank(self, shares: Floats, out: list[int], top_k: int) -> list[Ranked]:
        order = -shares
        if out:
            order[out] = 1.0
        best = order.argsort(kind="stable")[: min(top_k, len(shares) - len(out))]
        return [
            Ranked(self._labels[i], share)
            for i, share in zip(best.tolist(), shares[best].tolist(), strict=True)
        ]


def _strength(match: Match) -> tuple[int, int]:
    return -match.literals, match.index


def _intents(matches: list[Match], mode: str, skip: Collection[str | None]) -> list[str]:
    named = {m.rule.intent: None for m in matches if m.rule.mode == mode}
    return [intent for intent in named if intent is not None and intent not in skip]


def _shared(intents: list[str]) -> list[Ranked]:
    return [Ranked(intent, 1 / len(intents)) for intent in intents]
