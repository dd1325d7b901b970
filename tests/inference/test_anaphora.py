"""Which messages lean on the one before, and on which text."""

import orjson
import pytest

from rulefuse.data.query import Turn
from rulefuse.inference.anaphora import Anaphora, intent_words
from rulefuse.text import tokenize

WORDS = {
    "gym": "is there a gym when does the gym open was kostet",
    "spa": "price of the spa is it warm",
    "cancel": "cancel my stay",
}
ALL = " ".join(WORDS)


def anaphora(code="en"):
    return Anaphora([code], list(WORDS), [words.split() for words in WORDS.values()])


@pytest.mark.parametrize(
    ("code", "text", "intents"),
    [
        ("en", "is it expensive?", "spa"),
        ("en", "what time does it close", "gym"),
        ("en", "is it warm", "spa"),
        ("en", "how much?", "spa"),
        ("en", "what about next Monday?", ALL),
        ("en", "and in Leeds", ALL),
        ("en", "what about the gym?", "gym"),
        ("en", "what about the zoo?", ""),
        ("en", "is it haunted?", ""),
        ("en", "it is warm", ""),
        ("en", "that's it", ""),
        ("en", "how much is the spa", ""),
        ("en", "", ""),
        ("de", "ist das teuer?", "gym"),
        ("de", "und morgen?", ALL),
        ("es", "¿y mañana?", ALL),
        ("fr", "et demain ?", ALL),
        ("pt", "e amanhã?", ALL),
        ("fi", "entä huomenna?", ""),
    ],
)
def test_the_intents_that_a_message_may_take(code, text, intents):
    assert anaphora(code).candidates(text, tokenize(text, code), code) == set(intents.split())


def test_a_run_of_leaning_messages_goes_back_to_the_one_that_named_the_topic():
    turns = [
        Turn("gym", "any gym?"),
        Turn("spa", "a spa?"),
        Turn("spa", "and today?"),
        Turn("spa", "is it warm"),
    ]
    assert anaphora().antecedent(turns, "en") == "a spa?"
    assert anaphora().antecedent([turns[0], turns[3]], "en") == "is it warm"
    assert anaphora().antecedent([Turn("spa", "spa " * 100)], "en") is None


def test_a_word_that_is_rare_among_an_intents_examples_is_not_its_own():
    examples = [(["more"], 0)] * 30 + [(["price"], 0), (["café"], 1)]
    assert orjson.loads(intent_words(examples, 3)) == [["more"], ["cafe"], []]
