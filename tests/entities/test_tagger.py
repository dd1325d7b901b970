"""Trains on a small model-written bot, whose marks the tiny encoder can learn from their context."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest

from rulefuse.data.example import Entry, Example, Mark
from rulefuse.data.query import Query
from rulefuse.errors import TrainingError
from rulefuse.inference.model.bundle import TAGGER
from rulefuse.inference.pipeline import Classifier
from rulefuse.patterns import WordList
from rulefuse.quality.entities import entity_scores
from rulefuse.training.networks.pretrained import ENGLISH, load_pretrained
from tests.support.intent_model import EXAMPLES, bank, load, quickly, random_texts, rules_of, run

LINES = {
    "transfer": [
        "move [50](amount) from [checking](account:from) to [savings](account:to)",
        "move [200](amount) to [checking](account:to) from [savings](account:from)",
        "transfer [75](amount) from [brokerage](account:from) to [checking](account:to)",
        "move money to [brokerage](account:to) from [rainy day](account:from=savings)",
        "transfer money from [savings](account:from)",
    ],
    "pay": [
        "pay [Nora](person) please",
        "i want to pay [Yusuf](person) now",
        "send [30](amount) to my friend [Wei](person)",
        "pay [Olga](person)'s rent",
        "i want to pay [Bartholomew](person)",
        "can you pay [Ines](person) please",
    ],
    "balance": ["what is my balance", "how much money do i have", "are my savings safe with you"],
    "deny": ["no", "no thanks", "never mind"],
}
LISTS = {
    "account": WordList.build([Entry("checking", ("current",)), Entry("savings"), Entry("pension")], "en")
}
RULES = "lookup: (?<account> @account)\n[pay]\n^ wire\n"
_MARK = re.compile(r"\[(.+?)\]\((\w+)(?::(\w+))?(?:=(\w+))?\)")


def marked(line, intent):
    marks = []
    while found := _MARK.search(line):
        words, name, role, value = found.groups()
        marks.append(Mark(name, found.start(), found.start() + len(words), value, role))
        line = line[: found.start()] + words + line[found.end() :]
    return Example(line, intent, entities=tuple(marks))


MARKED = [marked(line, intent) for intent, lines in LINES.items() for line in lines]


def trained(encoder, name, examples, rules):
    model = load(run(encoder, replace(quickly(name), max_steps=200), examples, rules))
    return Classifier(rules, model, frozenset(model.labels))


@pytest.fixture(scope="module")
def classifier(encoder_folder):
    return trained(encoder_folder, "default", MARKED, rules_of(RULES, LISTS))


def entities(classifier, text, **options):
    [answer] = classifier.classify([text], Query(**options))
    return [(e.name, e.value, e.role) if e.role else (e.name, e.value) for e in answer.entities]


def test_a_new_value_is_found_by_its_context(classifier):
    [answer] = classifier.classify(["i want to pay Imani now"])
    [person] = answer.entities
    assert (person.name, person.value, person.start, person.end) == ("person", "Imani", 14, 19)
    assert person.source == "model"
    assert 0.5 < person.confidence <= 1


def test_roles_follow_the_context_and_values_come_from_marks_and_lists(classifier):
    assert entities(classifier, "move 40 from current to pension") == [
        ("amount", "40"),
        ("account", "checking", "from"),
        ("account", "pension", "to"),
    ]
    assert entities(classifier, "transfer money from rainy day") == [("account", "savings", "from")]


def test_a_tagged_number_is_resolved(classifier):
    [answer] = classifier.classify(["move 40 from savings to checking"])
    assert answer.entities[0].resolved == {"type": "number", "value": 40}


def test_a_lookup_does_not_fire_against_its_context(classifier):
    assert entities(classifier, "are my savings safe") == []
    untrained = Classifier(classifier.rules, None, classifier.taught)
    assert entities(untrained, "are my savings safe") == [("account", "savings")]


def test_the_tagger_runs_where_a_rule_decides(classifier):
    [answer] = classifier.classify(["wire 30 to my friend Kofi"])
    assert answer.source == "rule"
    assert [e.value for e in answer.entities] == ["30", "Kofi"]


def test_the_encoder_gives_the_same_entities_whether_or_not_it_stops_early(classifier):
    # Too long for the estimate. Where a rule decides, only `assess` scores the intents.
    texts = [f"wire {'it ' * 40}and pay {name} please" for name in ("Nora", "Imani")]
    stopped = [answer.entities for answer in classifier.classify(texts)]
    assert all(stopped)
    assert stopped == [found.answer.entities for found in classifier.assess(texts)]


@pytest.mark.parametrize("filler", ["what is my balance. ", "no thanks ", "x1y2z3q4k5 "])
def test_a_message_is_tagged_to_its_end(classifier, filler):
    text = f"wire it. pay Nora please. {filler * 150}. i want to pay Yusuf now"
    [answer] = classifier.classify([text])
    people = [text[e.start : e.end] for e in answer.entities if e.name == "person"]
    assert (people[0], people[-1]) == ("Nora", "Yusuf")


def test_a_negated_value_is_not_given(classifier):
    assert entities(classifier, "not savings", expect=["account"]) == []
    assert entities(classifier, "pay Nora please, not Yusuf") == [("person", "Nora")]


def test_a_possessive_is_no_part_of_a_name(classifier):
    assert entities(classifier, "pay Dmitri's rent") == [("person", "Dmitri")]


def test_a_bare_answer_fills_what_was_expected_and_a_refusal_does_not(classifier):
    # The tiny encoder knows no names, so some are beyond it.
    names = ["Imani", "Kofi", "Li", "Ana", "Ravi", "Priya", "Tom", "Sven", "Marta", "Omar"]
    assert sum(entities(classifier, name, expect=["person"]) == [("person", name)] for name in names) >= 5
    assert entities(classifier, "forty", expect=["amount"]) == [("amount", "40")]
    assert entities(classifier, "no thanks", expect=["person"]) == []


def test_entities_do_not_depend_on_batch_mates_and_lie_in_the_text(classifier):
    texts = [*random_texts(random.Random(0), 20), "pay Nora please " * 120, "?!", "pay \u200d Nora"]
    for text, answer in zip(texts, classifier.classify(texts), strict=True):
        [alone] = classifier.classify([text])
        assert [(e.name, e.start, e.end) for e in alone.entities] == [
            (e.name, e.start, e.end) for e in answer.entities
        ]
        assert np.allclose(
            [e.confidence for e in alone.entities], [e.confidence for e in answer.entities], atol=0.02
        )
        assert all(0 <= e.start < e.end <= len(text) for e in answer.entities)


def test_rules_alone_teach_values_that_they_do_not_hold(encoder_folder):
    rules = rules_of("[lost_card]\ni left my (?<card> visa | amex | maestro) card (at home | somewhere)\n")
    classifier = trained(encoder_folder, "fast", EXAMPLES, rules)
    assert entities(classifier, "i left my zorbex card at home") == [("card", "zorbex")]
    assert entities(classifier, "what is my balance") == []
    # Nobody marks such an entity, so it is no mistake where a test leaves it out.
    tests = [marked("i left my zorbex card at [home](place)", "lost_card")]
    scores = entity_scores(tests, classifier.classify([tests[0].text]), classifier)
    assert [score.name for score in scores.names] == ["place"]


def test_a_project_with_nothing_to_tag_has_no_tagger(encoder_folder):
    assert TAGGER not in bank(encoder_folder, "fast").files


def test_a_listed_word_counts_in_a_new_phrase_but_not_in_its_everyday_sense():
    try:
        load_pretrained(ENGLISH)
    except TrainingError as error:
        pytest.skip(error.message)
    lines = {
        "ticket": ["open a [low](priority) priority ticket", "raise a case, priority [high](priority)"],
        "inform": [
            "[low](priority)",
            "make it [high](priority)",
            "[high](priority)",
            "it is [low](priority)",
        ],
        "problem": ["my computer is very slow", "the disk is nearly full", "there is no room on my drive"],
    }
    examples = [marked(line, intent) for intent, group in lines.items() for line in group]
    lists = {"priority": WordList.build([Entry("low"), Entry("high"), Entry("critical")], "en")}
    classifier = trained(None, "fast", examples, rules_of("lookup: (?<priority> @priority)", lists))
    assert entities(classifier, "make that one critical") == [("priority", "critical")]
    assert entities(classifier, "my computer is low on disk space") == []
    assert entities(classifier, "Monitor") == entities(classifier, "not very high") == []
    # Such a threshold makes sure of the fallback.
    assert entities(classifier, "Low toner cartridge", threshold=1) == []
