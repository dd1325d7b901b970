import random
from itertools import islice

import pytest

from rulefuse.data.example import Example
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.training.data.corpus import Corpus, Item, balanced
from rulefuse.training.networks.pretrained import load_pretrained
from rulefuse.training.recipes import load_recipe
from tests.support.intent_model import EXAMPLES, RULES, rules_of


@pytest.fixture
def corpus_of(encoder_folder):
    lexicon = Lexicon.shared(load_pretrained(str(encoder_folder)).lexicon)

    def make(rules, examples=EXAMPLES, messages=(), recipe="fast"):
        return Corpus(examples, messages, rules_of(rules), load_recipe(recipe), lexicon, random.Random(0))

    return make


def test_veto_and_entity_rules_are_no_evidence_for_an_intent(corpus_of):
    rules = "entity: (?<n> @number)\n[refund]\nrefund\nveto: no\n[other]\nveto: spam"
    corpus = corpus_of(rules, ())
    assert corpus.labels == ["refund"]
    assert [corpus.pointed(text.split()) for text in ("refund 5", "no refund", "spam", "7")] == [
        (0,),
        (),
        (),
        (),
    ]
    assert corpus.read(["no", "7", "refund"]).tags == [(1, 2, 3)]
    assert all("refund" in item.words and "no" not in item.words for item in corpus.generated)


def test_a_message_that_two_intents_claim_may_be_either(corpus_of):
    assert corpus_of(RULES).pointed(["lost", "balance"]) == (0, 1)


def test_a_sampled_sentence_matches_a_rule_of_its_intent(corpus_of):
    corpus = corpus_of(RULES)
    assert {item.labels for item in corpus.generated} == {(0,), (1,)}
    assert all(item.labels[0] in corpus.pointed(item.words) for item in corpus.generated)


def test_the_papers_recipes_see_only_the_examples_and_sometimes_not_their_tags(corpus_of):
    samples = list(islice(corpus_of(RULES, messages=["lost it"], recipe="word").samples(), 200))
    assert {" ".join(sample.sentence.words) for sample in samples} == {example.text for example in EXAMPLES}
    tagged = {bool(sample.sentence.tags) for sample in samples if "balance" in sample.sentence.words}
    assert tagged == {True, False}


def test_a_small_intent_is_repeated_unless_its_rules_top_it_up(corpus_of):
    examples = [Example(f"pay {n}", "pay") for n in range(16)] + [Example("hi", "greet")]

    def share(rules):
        samples = islice(corpus_of(rules, examples).samples(), 10_000)
        words = [sample.sentence.words for sample in samples]
        return words.count(["hi"]) / words.count(["pay", "0"])

    assert share("[greet]\n^ good morning $") == pytest.approx(1, rel=0.3)
    assert share("[pay]\n^ settle up $") == pytest.approx(4, rel=0.3)


def test_an_intents_name_is_an_example_without_what_all_names_share(corpus_of):
    corpus = corpus_of("[bot.lostCard]\nstolen\n[bot.pay_bill_2]\nsettle", ())
    assert [item.words for item in corpus.names] == [("lost", "card"), ("pay", "bill")]


def test_a_name_keeps_its_vowel_signs_and_numbered_twins_are_no_examples(corpus_of):
    corpus = corpus_of("[faq_1]\na\n[faq_2]\nb\n[बैलेंस_जांच]\nc", ())
    assert corpus.names == [Item(("बैलेंस", "जांच"), (2,))]


def test_a_message_that_is_an_example_keeps_the_authors_label(corpus_of):
    examples = (*EXAMPLES, Example("I lost my dog", None))
    assert corpus_of(RULES, examples, ["i lost my dog!", "lost it"]).messages == [("lost", "it")]


def test_a_balanced_draw_keeps_the_rarest_label():
    items = [Item(("common",), (0,))] * 500 + [Item(("rare",), (1,))]
    assert sorted(item.labels for item in balanced(items, 3, random.Random(0))) == [(0,), (0,), (1,)]
