"""Which step wins over which, with a scorer that looks its probabilities up in a table."""

import random
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest

from rulefuse.clauses.profiles import IntentProfile, Profiles, StoredProfiles
from rulefuse.clauses.split import INQUIRIES
from rulefuse.data.query import Query
from rulefuse.inference.anaphora import Anaphora
from rulefuse.inference.pipeline import STEPS, Classifier
from rulefuse.inference.prior import Prior
from rulefuse.inference.runtime.engine import Stage
from rulefuse.patterns import Source, compile_rules

LABELS = ("cancel", "taxi", "greet")
# The first of these words in a text gives its probabilities: of each label, and of none.
SCORES = {
    "hello": (0.02, 0.03, 0.9, 0.05),
    "cancel": (0.9, 0.04, 0.01, 0.05),
    "pause": (0.9, 0.04, 0.01, 0.05),
    "taxi": (0.04, 0.9, 0.01, 0.05),
    "either": (0.35, 0.3, 0.25, 0.1),
    "perhaps": (0.45, 0.0, 0.0, 0.55),
    "doubt": (0.25, 0.2, 0.0, 0.55),
    "ready": (0.05, 0.2, 0.7, 0.05),
}
UNKNOWN = (0.05, 0.03, 0.02, 0.9)
EXAMPLES = {
    "cancel the cab": {"taxi"},
    "do not cancel the cab": {"taxi"},
    "pause it": {"cancel"},
    "cancel the moon": {None},
    "taxi please": {"cancel", "taxi"},
    "taxi maybe": {"cancel", None},
}
SMALL_TALK = "bye"


class FakeModel:
    labels, hint_weight, tagger = LABELS, 3.5, None
    profiles = Profiles(
        ["en"],
        LABELS,
        StoredProfiles(
            habits=(IntentProfile(unasked=INQUIRIES), IntentProfile(unasked=()), IntentProfile(social=True)),
            kinds=(("end",),),
        ),
    )

    sharing = MappingProxyType({"cancel": frozenset(["taxi"]), "taxi": frozenset(["cancel"])})
    # After a greeting comes a taxi.
    prior = Prior(1, lambda history: np.float32([0.01, 10, 1] if history == ("greet",) else [1, 1, 1]), 0)
    anaphora = Anaphora(["en"], LABELS, [["cancel", "done"], ["taxi", "ready"], ["hello", "ready"]])

    def __init__(self, affixes):
        self.affixes, self.read = affixes, []
        self._stage = Stage(lambda messages: list(map(self._predict, messages)), False)

    def _predict(self, message):
        self.read.append(message.text)
        words = [token.word for token in message.tokens]
        scores = next((SCORES[word] for word in words if word in SCORES), UNKNOWN)
        sentence = SimpleNamespace(words=words, tags=())
        return SimpleNamespace(probabilities=np.float32(scores), sentence=sentence, estimated=False)

    def consult(self, messages, threshold, sifting=False):
        return (yield self._stage, messages)

    def exact(self, message):
        return frozenset([None] if message.text == SMALL_TALK else EXAMPLES.get(message.text, ()))

    def was_taught(self, text):
        return text in EXAMPLES

    def weigh(self, message, label):
        return [1.0] * len(message.tokens)


def classifier(rules=""):
    compiled = compile_rules(Source().replace(rules.replace("; ", "\n")), {}, "en")
    return Classifier(compiled, FakeModel(compiled.affixes), frozenset(LABELS))


GREETED = {"history": ["greet"]}
TAXI = {"history": [{"text": "a taxi", "intent": "taxi"}]}
CANCELLED = {"history": [{"text": "cancel my trip", "intent": "cancel"}]}
# Rules, text and options; then the intent or the reason, the confidence, and the steps before the choice.
PRECEDENCE = [
    ("", "cancel it", {}, "cancel", 0.9, "encoder head"),
    ("", "", {}, "empty", 0, ""),
    ("", "weather", {}, "unfamiliar", 0, "encoder head"),
    ("", "either", {}, "ambiguous", 0, "encoder head"),
    # The threshold is compared with the confidence, and with nothing else.
    ("", "either", {"threshold": 0.3}, "cancel", 0.35, "encoder head"),
    ("", "perhaps", {}, "cancel", 0.45, "encoder head"),
    ("", "perhaps", {"threshold": 0.5}, "unfamiliar", 0, "encoder head"),
    ("", "cancel it", {"threshold": 0.95}, "ambiguous", 0, "encoder head"),
    ("", "weather", {"threshold": 0}, "cancel", 0.05, "encoder head"),
    # Constraints come first, and make nothing more certain.
    (
        "[taxi]; cab; veto: cancel",
        "cancel the cab",
        {},
        "excluded",
        0,
        "constraints exact_match encoder head",
    ),
    ("[taxi]; cab", "cancel a cab", {"intents": ["cancel"]}, "excluded", 0, "constraints rules encoder head"),
    ("", "cancel it", {"intents": ["taxi"], "threshold": 0}, "excluded", 0, "constraints encoder head"),
    ("", "cancel it", {"intents": ["cancel"]}, "cancel", 0.9, "constraints encoder head"),
    # A rule beats an example and the model, at any threshold.
    ("[greet]; cab", "cancel the cab", {"threshold": 1}, "greet", 1, "rules"),
    ("[taxi]; it; [greet]; it", "cancel it", {"threshold": 1}, "taxi", 0.8, "rules encoder head"),
    ("[taxi]; it; [new]; cancel it", "cancel it", {"threshold": 1}, "new", 0.5, "rules"),
    # A match in a clause that is no request for its intent does not decide, unless it names the cue.
    ("[cancel]; cancel", "don't cancel", {}, "negated", 0, "clauses rules encoder head clause_selection"),
    ("[cancel]; cancel", "did I cancel", {}, "question", 0, "clauses rules encoder head clause_selection"),
    ("[greet]; don't cancel", "don't cancel", {}, "greet", 1, "clauses rules"),
    ("[taxi]; cancel", "did I cancel", {}, "taxi", 1, "rules"),
    ("[greet]; cab", "do not cancel the cab", {}, "taxi", 1, "clauses rules exact_match"),
    ("[new]; hint: rain", "I don't want rain", {}, "negated", 0, "clauses encoder head clause_selection"),
    # An example beats everything after it.
    ("[cancel]; hint: cancel", "cancel the cab", {"threshold": 1}, "taxi", 1, "exact_match"),
    ("", "do not cancel the cab", {}, "taxi", 1, "clauses exact_match"),
    ("", "pause it", {}, "cancel", 1, "exact_match"),
    ("[new]; hint: moon", "cancel the moon", {"threshold": 0}, "unfamiliar", 0, "exact_match"),
    # Of the intents that share an example, those in the running compete.
    ("", "taxi please", {}, "taxi", 0.957, "exact_match encoder head"),
    ("", "taxi please", {"intents": ["cancel", "greet"]}, "cancel", 1, "constraints exact_match"),
    ("", "taxi maybe", {"threshold": 0.5}, "unfamiliar", 0, "exact_match encoder head"),
    # A follow-up is in the running only after its intents, and then wins a shared example or rule.
    ("[taxi]; after: greet", "taxi now", {}, "taxi", 0.9, "encoder head"),
    ("[taxi]; after: greet", "taxi now", {"history": []}, "excluded", 0, "after encoder head"),
    (
        "[taxi]; after: greet",
        "taxi now",
        {"history": ["greet"]},
        "taxi",
        0.94,
        "after encoder shared_examples head",
    ),
    ("[taxi]; after: greet", "taxi please", {"history": [None]}, "cancel", 1, "after exact_match"),
    ("[cancel]; after: greet", "taxi please", {"history": ["greet"]}, "cancel", 1, "after exact_match"),
    ("[taxi]; it; [greet]; it; after: ^", "cancel it", {"history": []}, "greet", 1, "after rules"),
    ("[greet]; cab; after: taxi", "cancel the cab", {"history": []}, "taxi", 1, "after exact_match"),
    # It also takes their probability, up to a few times its own. So does a plain intent from one out of turn.
    ("[taxi]; after: ^", "either", {"history": []}, "taxi", 0.65, "after encoder shared_examples prior head"),
    (
        "[cancel]; after: greet",
        "either",
        {"history": []},
        "taxi",
        0.65,
        "after encoder shared_examples prior head",
    ),
    ("[taxi]; after: ^", "cancel it", {"history": []}, "cancel", 0.9, "after encoder head"),
    # A hint moves probability among the intents, and takes none from "none".
    ("[taxi]; hint: either", "either", {}, "taxi", 0.849, "encoder hints head"),
    ("[taxi]; hint: weather", "weather", {}, "unfamiliar", 0, "encoder hints head"),
    # A hint for an untrained intent answers where the model is unclear, whatever the threshold.
    ("[new]; hint: weather", "weather", {"threshold": 0}, "new", 1, "encoder head untrained_hint"),
    ("[new]; hint: bye", SMALL_TALK, {}, "new", 1, "exact_match untrained_hint"),
    ("[new]; hint: it", "cancel it", {}, "cancel", 0.9, "encoder head"),
    # The prior moves probability as a hint does, unless the message is clear or more likely out of scope.
    ("", "either", GREETED, "taxi", 0.83, "encoder prior head"),
    ("", "cancel it", GREETED, "cancel", 0.9, "encoder head"),
    ("", "doubt", GREETED, "unfamiliar", 0, "encoder head"),
    ("", "pause it", GREETED, "cancel", 1, "exact_match"),
    # A message that leans on the last one is read with it, if that intent's examples have its words.
    ("", "is it ready", TAXI, "taxi", 0.9, "encoder prior head anaphora"),
    ("", "and tomorrow?", TAXI, "taxi", 0.9, "encoder head anaphora"),
    ("", "is it ready", {"history": ["taxi"]}, "greet", 0.7, "encoder prior head"),
    ("", "and tomorrow?", CANCELLED, "cancel", 0.9, "encoder head anaphora"),
    ("", "is it done?", CANCELLED, "unfamiliar", 0, "clauses encoder head"),
    ("", "who won it?", TAXI, "unfamiliar", 0, "encoder head"),
    ("", "can I cancel it?", TAXI, "cancel", 0.9, "encoder head"),
    ("[greet]; ready", "is it ready", TAXI, "greet", 1, "rules"),
    ("[taxi]; veto: tomorrow", "and tomorrow?", TAXI, "unfamiliar", 0, "constraints encoder head"),
    # The checks of the model's guess.
    ("", SMALL_TALK, {}, "unfamiliar", 0, "exact_match"),
    ("", "pause my plan", {}, "unfamiliar", 0, "encoder head other_action"),
    ("", "don't cancel it", {"threshold": 0}, "negated", 0, "clauses encoder head clause_selection"),
    ("", "did I cancel it", {"threshold": 0}, "question", 0, "clauses encoder head clause_selection"),
    ("", "did I get a taxi", {}, "taxi", 0.9, "encoder head"),
    ("", "don't cancel it, I want a taxi", {}, "taxi", 0.9, "clauses encoder head clause_selection"),
    ("", "hello, I want a taxi", {}, "taxi", 0.9, "clauses encoder head clause_selection"),
]


@pytest.mark.parametrize(("rules", "text", "options", "outcome", "confidence", "acted"), PRECEDENCE)
def test_precedence(rules, text, options, outcome, confidence, acted):
    pipeline = classifier(rules)
    [answer] = pipeline.classify([text], Query(**options))
    assert (answer.intent or answer.reason, round(answer.confidence, 3)) == (outcome, confidence)
    assert bool(pipeline.model.read) == ("encoder" in acted)

    [explained] = pipeline.classify([text], Query(**options, explain=True))
    steps, explained.explanation = explained.explanation.steps, None
    assert explained == answer
    assert [step.name for step in steps] == [*acted.split(), "choice"]
    assert all(step.text.endswith(".") for step in steps)


def test_the_table_covers_every_step():
    assert {name for *_, acted in PRECEDENCE for name in acted.split()} == {step.__name__ for step in STEPS}


def test_each_clause_has_its_kind():
    text = "hello, don't cancel it, I want a taxi, what time?"
    [answer] = classifier().classify([text], Query(explain=True))
    assert answer.explanation.steps[0].text == (
        "The message reads as “hello” (courtesy), “don't cancel it” (negation), "
        "“I want a taxi” (request), “what time” (question)."
    )


@pytest.mark.parametrize("options", [{}, GREETED, TAXI])
def test_the_answers_at_threshold_zero_give_those_at_every_other(options):
    rng = random.Random(0)
    pieces = [
        *SCORES,
        *EXAMPLES,
        "don't",
        "did I",
        "?",
        "I want a",
        "I don't need",
        "thanks",
        ",",
        ",",
        ".",
        "cab",
        "rain",
    ]
    texts = [" ".join(rng.choices(pieces, k=rng.choice([1, 2, 4, 8, 25]))) for _ in range(300)]
    pipeline = classifier("[taxi]; hint: cab; [new]; hint: rain; [greet]; ^ thanks $")
    eager = pipeline.classify(texts, Query(threshold=0, **options))
    for threshold in (0.05, 0.4, 0.6, 0.93, 1):
        for first, answer in zip(
            eager, pipeline.classify(texts, Query(threshold=threshold, **options)), strict=True
        ):
            stands = first.source == "rule" or first.confidence >= threshold
            assert (answer.intent, answer.ranking) == (first.intent if stands else None, first.ranking)


def test_a_lone_word_beside_a_negation_must_be_clearly_in_scope():
    texts = ["don't call a taxi. Perhaps?", "don't call a taxi. Cancel!", "don't call a taxi. Perhaps later?"]
    assert [a.intent or a.reason for a in classifier().classify(texts)] == ["negated", "cancel", "cancel"]
