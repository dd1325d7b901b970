"""Behaviour that takes a knowledge of English. Skipped where the encoder cannot be downloaded."""

import pytest

from rulefuse.data.example import Example
from rulefuse.errors import TrainingError
from rulefuse.training.networks.pretrained import ENGLISH, load_pretrained
from rulefuse.training.recipes import load_recipe
from tests.support.intent_model import EXAMPLES, answers, run


@pytest.fixture(scope="module", autouse=True)
def downloaded():
    try:
        load_pretrained(ENGLISH)
    except TrainingError as error:
        pytest.skip(error.message)


@pytest.fixture(scope="module", params=["default", "fast", "word"])
def tiny_bot(request):
    return run(None, load_recipe(request.param), (*EXAMPLES, Example("invoice", "billing")))


@pytest.mark.parametrize(
    "text", ["purple giraffes juggle", "who designed the eiffel tower", "sdkfjh qwpo", "my goldfish is sick"]
)
def test_a_tiny_bot_refuses_what_it_does_not_know_and_keeps_its_best_guess(tiny_bot, text):
    [answer] = answers(tiny_bot, [text])
    assert (answer.intent, answer.source, answer.reason) == (None, "fallback", "unfamiliar")
    assert answer.ranking


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("invoice?", "billing"),
        ("balance", "balance"),
        ("whats my balnce", "balance"),
        ("card stloen!!", "lost_card"),
        ("help, my visa card has gone missing", "lost_card"),
    ],
)
def test_a_tiny_bot_answers_fragments_and_typos(tiny_bot, text, intent):
    assert answers(tiny_bot, [text])[0].intent == intent


def test_the_confidences_leave_room_for_none_of_the_intents(tiny_bot):
    known, unknown = answers(tiny_bot, ["my card has been stolen", "my bike has been painted"])
    assert sum(ranked.confidence for ranked in unknown.ranking) < 0.5 < known.confidence < 1
