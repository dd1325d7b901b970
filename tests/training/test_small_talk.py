import random

import pytest

from rulefuse.data.example import Example
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.text.languages import CODES, language, languages_of
from rulefuse.training.data.background import background
from rulefuse.training.data.corpus import Corpus
from rulefuse.training.data.items import Item
from rulefuse.training.data.small_talk import other_set_phrases
from rulefuse.training.networks.pretrained import ENGLISH, MULTILINGUAL, default_encoder, load_pretrained
from rulefuse.training.recipes import load_recipe
from tests.support.patterns import compiled


@pytest.fixture(scope="module")
def idle(encoder_folder):
    lexicon = Lexicon.shared(load_pretrained(str(encoder_folder)).lexicon)

    def idle(*texts, rules=""):
        examples = [Example(text, f"intent_{i}") for i, text in enumerate(texts)]
        corpus = Corpus(examples, [], compiled(rules), load_recipe("fast"), lexicon, random.Random(0))
        return {" ".join(words) for words in corpus.idle}

    return idle


def test_small_talk_letters_and_stop_words_ask_for_nothing(idle):
    assert {"hello", "thanks", "ok", "no", "x", "the"} <= idle(
        "water the plants thanks", "no water comes out"
    )


def test_one_example_of_a_kind_keeps_all_of_that_kind(idle):
    found = idle("hey you", "thanks for that", "b", "water the plants")
    assert not found & {"hello", "good evening", "cheers", "b"}
    assert {"bye", "c"} <= found


def lent(*intents, code="en"):
    """Each intent is its examples, with commas between them. The last is out of scope."""
    items = [
        Item(tuple(text.split()), (label,) if label + 1 < len(intents) else ())
        for label, texts in enumerate(intents)
        for text in texts.split(",")
    ]
    return {" ".join(item.words): item.labels[0] for item in other_set_phrases([code], items)}


def test_an_intent_that_is_one_kind_gets_its_other_set_phrases():
    found = lent("yes, yes i would, indeed", "nope, never", "thanks, yes thanks", "blah")
    assert [found[text] for text in ("go ahead", "looks good", "no way", "thank you")] == [0, 0, 1, 2]
    assert not found.keys() & {"yes", "i see", "hello"}
    assert lent("si, claro", "blah", code="es")["adelante"] == 0


def test_a_kind_that_is_shared_or_stray_is_not_completed():
    assert not lent("yes, sure", "ok", "blah")
    assert not lent("yes, sure", "ok")
    assert not lent("ok, a pizza, two pizzas, some pasta, a salad", "blah")


def test_a_rule_keeps_its_kind_too(idle):
    assert "hello" not in idle("water the plants", rules="[greet]\nhowdy")


def test_a_project_gets_the_small_talk_of_its_language_and_of_english(idle):
    found = idle("quiero regar las plantas", "necesito una maceta", "buenos dias")
    assert {"gracias", "thanks", "las"} <= found
    assert not found & {"hola", "hello", "danke"}


@pytest.mark.parametrize("code", CODES)
def test_a_language_that_was_left_unset_is_told_from_the_examples(code):
    texts = background(code)
    assert languages_of("en", [text.split() for text in texts]) == (code,)
    plain = [text for text in texts if text.isascii()]
    assert default_encoder("en", plain) == (ENGLISH if code == "en" else MULTILINGUAL)
    assert language(code).small_talk.keys() == language("en").small_talk.keys()


def test_other_languages_are_not_taken_for_ours():
    assert languages_of("it", [["la", "mia", "carta"]]) == ()
    assert languages_of("pt-BR", [["saldo"]]) == ("pt",)
