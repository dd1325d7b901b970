import random

import pytest

from rulefuse.data.example import Example
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.training.data.corpus import Corpus
from rulefuse.training.learner import Learner
from rulefuse.training.loop import build, fit
from rulefuse.training.networks.pretrained import load_pretrained
from rulefuse.training.train import prepare
from tests.support.intent_model import EXAMPLES, RULES, quickly, rules_of


@pytest.fixture
def labelled(encoder_folder):
    """The intents that self-training gives each message: at the first step, and at the last."""
    pretrained = load_pretrained(str(encoder_folder))
    lexicon = Lexicon.shared(pretrained.lexicon)

    def run(rules, messages, examples=EXAMPLES):
        device, rng, recipe = prepare("cpu", 1, 0), random.Random(0), quickly("fast", 60)
        corpus = Corpus(examples, messages, rules_of(rules), recipe, lexicon, rng)
        seen = []

        def look(done, stage):
            seen.append({" ".join(g.words): [corpus.labels[i] for i in g.labels] for g in corpus.guesses})

        fit(Learner(build(recipe, pretrained, corpus), lexicon, device), corpus, recipe, rng, look)
        return seen[0], seen[-1]

    return run


def test_an_intent_without_rules_gets_its_messages_from_the_start(labelled):
    messages = [f"my balance {n}" for n in range(10)] + ["someone took my debit card now"]
    for labels in labelled("[balance]\nbalance", messages):
        assert (labels["my balance 0"], labels[messages[-1]]) == (["balance"], ["lost_card"])


def test_a_message_is_never_taught_as_an_intent_that_it_vetoes(labelled):
    messages = ["i lost my credit card", "i not lost my credit card"]
    for labels in labelled(RULES + "veto: not lost", messages):
        assert labels == {messages[0]: ["lost_card"]}


def test_a_rule_does_not_claim_the_like_of_an_out_of_scope_example(labelled):
    messages = ["i lost my credit card", "i lost my dog too"]
    for labels in labelled(RULES, messages, (*EXAMPLES, Example("i lost my dog", None))):
        assert labels == {messages[0]: ["lost_card"]}
