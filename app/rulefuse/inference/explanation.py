"""Why a message got its answer: the steps that acted, the words that weighed, the rules that came close."""

from collections.abc import Callable, Collection

from rulefuse.data.answer import ActedStep, Answer, CloseRule, Explanation, StepName, TieBreak, WeighedWord
from rulefuse.inference.model.intent_model import Prediction
from rulefuse.inference.steps import Decision
from rulefuse.patterns import near_misses
from rulefuse.text.tokenizer import Token

# A sentence lists this many names or clauses at most.
_LISTED = 6
NEAR_MISSES = 5


def explain(d: Decision, answer: Answer, prediction: Prediction | None, top_k: int) -> Explanation:
    """`prediction` is the model's for the whole message, whether or not the decision needed it."""
    message, model = d.message, d.scorer.model
    ranking = d.scorer.shares(prediction, top_k)
    words, label = [], None
    if model and ranking:
        label = answer.intent if answer.intent in model.labels else ranking[0].intent
        words = [
            WeighedWord(message.text[token.start : token.end], token.start, token.end, float(weight))
            for token, weight in zip(message.tokens, model.weigh(message, label), strict=True)
        ]
    close = [
        CloseRule(
            m.rule.id,
            m.rule.intent,
            m.rule.pattern,
            *offsets(message.tokens, m.first, m.last),
            m.expected,
        )
        for m in near_misses(d.scan.rules, d.scan, NEAR_MISSES)
    ]
    in_scope = 1 - prediction.probabilities.item(-1) if prediction else None
    acted = {*d.acted, "choice", *(["entities"] if answer.entities else [])}
    steps = [ActedStep(name, say(d, answer)) for name, say in _SENTENCES.items() if name in acted]
    return Explanation(ranking, in_scope, words, close, label, _tie_break(d), steps)


def offsets(tokens: list[Token], first: int, last: int) -> tuple[int, int]:
    return tokens[first].start, tokens[last - 1].end


def _tie_break(d: Decision) -> TieBreak | None:
    if len(d.deciders) < 2:
        return None
    if d.rivals:
        return "model"
    deciding = [match for match in d.scan.matches if match.rule.mode == "decide"]
    first, second = (max(m.literals for m in deciding if m.rule.intent == i) for i in d.deciders[:2])
    return "words" if first > second else "order"


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(list(names)[:_LISTED]) + more


def _constraints(d: Decision, _: Answer) -> str:
    out = sorted(d.scorer.intents - d.allowed)
    return f"Out of the running: {_listed(out)}." if out else "Every intent is in the running."


def _after(d: Decision, _: Answer) -> str:
    assert d.context
    said = ("An after: line matches the history for", d.context.invited), ("Out of turn:", d.context.barred)
    return " ".join(f"{words} {_listed(sorted(names))}." for words, names in said if names)


def _clauses(d: Decision, _: Answer) -> str:
    clauses = d.split()
    read = [f"“{clauses.quote(clause)}” ({clause.kind})" for clause in clauses.marked]
    return f"The message reads as {_listed(read) or 'no clause'}."


def _rules(d: Decision, _: Answer) -> str:
    if not d.deciders and not d.refusal:
        match, clause = d.unasked[0]
        return f"A rule of {match.rule.intent} matches, but in a {clause.kind}, so it does not decide."
    if not d.deciders:
        return "A deciding rule matches, but its intent is out of the running."
    if tie_break := _tie_break(d):
        return f"Rules of {_listed(d.deciders)} match. {_TIE_BREAKS[tie_break]}"
    return f"A rule of {d.deciders[0]} matches, and decides."


def _exact_match(d: Decision, _: Answer) -> str:
    if not d.settled or d.hypothesis.source == "rule":
        return "The message is small talk or a lone word, for which the project has no example."
    names = sorted(intent or "no intent" for intent in d.examples)
    return f"The message is word for word an example of {_listed(names)}."


def _encoder(d: Decision, _: Answer) -> str:
    if d.prediction and d.prediction.estimated:
        return "The answer was not close, so a quick estimate stood in for the encoder."
    return "The encoder read the message."


def _head(d: Decision, _: Answer) -> str:
    assert d.probabilities is not None
    best = int(d.probabilities[:-1].argmax())
    intent, none = d.probabilities.item(best), d.probabilities.item(-1)
    return f"The model gives {d.scorer.labels[best]} {intent:.0%}, and none of the intents {none:.0%}."


def _clause_selection(d: Decision, _: Answer) -> str:
    if not d.selected:
        what = "negates a request" if d.hypothesis.refusal == "negated" else "only speaks of an action"
        return f"The message {what}, and asks for nothing else."
    quoted = [f"“{d.split().quote(clause)}”" for clause in d.selected]
    return f"The request is in {_listed(quoted)}, so the model read that alone."


def _choice(d: Decision, answer: Answer) -> str:
    if answer.source == "rule":
        return f"The answer is {answer.intent}: a rule's answer stands at any threshold."
    threshold = f"the threshold of {d.threshold:g}"
    if answer.intent is not None:
        return f"The answer is {answer.intent}: confidence {answer.confidence:.3g} reaches {threshold}."
    if d.hypothesis.refusal or d.hypothesis.outranked or not answer.ranking:
        return f"The message is refused as {answer.reason}, at any threshold."
    best = f"{answer.ranking[0].intent} has a confidence of {answer.ranking[0].confidence:.3g}"
    return f"The message is refused as {answer.reason}: {best}, below {threshold}."


_TIE_BREAKS: dict[TieBreak, str] = {
    "model": "The model chose between them.",
    "words": "No model knows them all, so the rule that names more words won.",
    "order": "No model knows them all, and the rules name as many words, so the earlier one won.",
}
# In the order of the pipeline.
_SENTENCES: dict[StepName, Callable[[Decision, Answer], str]] = {
    "constraints": _constraints,
    "after": _after,
    "clauses": _clauses,
    "rules": _rules,
    "exact_match": _exact_match,
    "encoder": _encoder,
    "hints": lambda d, _: f"Hints add weight to {_listed([i for i in d.hinted if i in d.scorer.places])}.",
    "shared_examples": lambda *_: (
        "Of intents that share examples, the one whose turn it is takes their weight."
    ),
    "prior": lambda *_: "Conversations that went like this one add weight to the intents that came next.",
    "head": _head,
    "other_action": lambda *_: "It asks for another action or thing than the best intent's examples do.",
    "untrained_hint": lambda _, answer: f"No model knows {answer.intent} yet, so its hint answers.",
    "clause_selection": _clause_selection,
    "anaphora": lambda d, _: f"It leans on “{d.context and d.context.antecedent}”, and was read with that.",
    "choice": _choice,
    "entities": lambda _, answer: f"Entities found: {_listed([entity.name for entity in answer.entities])}.",
}
