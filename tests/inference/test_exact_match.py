import numpy as np

from rulefuse.inference.model.exact_match import OUT_OF_SCOPE, ExactMatch, index_examples
from rulefuse.inference.model.intent_model import Prediction

GUESS = Prediction(np.array([5, 1, 4], np.float32), 0.3)
memory = ExactMatch(
    index_examples([(["odd", "one"], 1), (["junk"], OUT_OF_SCOPE), (["both"], 0), (["both"], 2)])
)


def test_an_example_gets_its_own_intent_whatever_the_network_thinks():
    found = memory.correct(["odd", "one"], GUESS)
    assert np.exp(found.logits[1]) / np.exp(found.logits).sum() > 0.95
    assert found.familiarity == 1
    assert GUESS.logits.tolist() == [5, 1, 4]


def test_an_out_of_scope_example_is_unfamiliar():
    assert memory.correct(["junk"], GUESS).familiarity == 0


def test_other_words_and_examples_of_two_intents_are_left_to_the_network():
    assert memory.correct(["odd"], GUESS) is memory.correct(["both"], GUESS) is GUESS
    assert ExactMatch(index_examples([])).correct(["odd"], GUESS) is GUESS


def test_an_example_is_found_without_its_accents_unless_that_is_another():
    index = ExactMatch(index_examples([(["qué", "tal"], 0), (["sí"], 1), (["si"], 2), (["tschüss"], 1)]))
    typed = ["que tal", "sí", "si", "tschuss", "tschuess"]
    assert [index.label_of(text.split()) for text in typed] == [0, 1, 2, 1, 1]


def test_an_idle_message_is_refused_but_is_no_example_and_yields_to_one():
    index = ExactMatch(index_examples([(["sí"], 1)], idle=[["hello"], ["si"]]))
    assert (index.correct(["hello"], GUESS).familiarity, index.label_of(["hello"])) == (0, None)
    assert index.label_of(["si"]) == 1
