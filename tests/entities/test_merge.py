"""The order of precedence, with the tagger's findings given by hand."""

import itertools
import random

import numpy as np
import pytest

from rulefuse.data.answer import Entity
from rulefuse.data.example import Entry
from rulefuse.data.query import Query
from rulefuse.entities.captures import captures
from rulefuse.entities.merge import Sources, merge
from rulefuse.entities.schema import KnownValues, Schema
from rulefuse.entities.spans import SpanReader
from rulefuse.entities.tags import Span, decode, encode
from rulefuse.inference.pipeline import Classifier
from rulefuse.patterns import WordList
from rulefuse.patterns.matching.affixes import Affixes
from rulefuse.text import tokenize
from rulefuse.values import local_time
from tests.support.intent_model import rules_of

ENTRIES = {
    "city": [Entry("New York", ("nyc",)), Entry("York"), Entry("Oslo")],
    "kind": [Entry("bank")],
    "card": [Entry("iron bank")],
}
LISTS = {name: WordList.build(entries, "en") for name, entries in ENTRIES.items()}


def merged(rules, text, *tagged, **taught):
    """Each of `tagged` is a name, its words and perhaps a role."""
    compiled = rules_of(rules, LISTS)
    guesses = [
        Entity(name, words, text.index(words), text.index(words) + len(words), "model", 0.9, *role)
        for name, words, *role in tagged
    ]
    found = captures(compiled.scan(tokenize(text), text))
    entities = merge(Sources(text, "x", compiled, local_time(None, "UTC"), found, guesses, **taught))
    return [" ".join(filter(None, (f"{e.name}={e.value}", e.role, e.source))) for e in entities]


def test_a_rule_wins_its_words_and_takes_the_role():
    assert merged("entity: (?<city> @city)", "to nyc now", ("city", "nyc now", "to")) == [
        "city=New York to rule"
    ]
    assert merged("[x]\norder (?<id> /\\d+/)", "order 42", ("amount", "42")) == ["id=42 rule"]


def test_a_tagged_piece_of_a_number_becomes_the_whole_number():
    def counts(text, *pieces):
        return merged("", text, *(("count", piece) for piece in pieces), kinds={"count": ("number",)})

    assert counts("print 12 500", "12", "500") == ["count=12 500 model"]
    assert counts("two and a half", "two") == ["count=2.5 model"]
    assert counts("two or three", "two", "three") == ["count=2 model", "count=3 model"]
    assert counts("rate it 4 over 5", "4") == ["count=4 model"]
    both = merged("", "for 3 200 dollars", ("count", "3"), ("price", "200"), kinds={"count": ("number",)})
    assert both == ["count=3 model", "price=200 model"]


def test_a_tagged_entity_may_hold_a_rules_or_say_what_a_bare_one_is_for():
    assert merged("entity: (?<zip> /\\d{5}/)", "Elm St 90210", ("address", "Elm St 90210")) == [
        "address=Elm St 90210 model",
        "zip=90210 rule",
    ]
    assert merged("entity: (?<city> @city)", "from Oslo", ("origin", "Oslo")) == [
        "city=Oslo rule",
        "origin=Oslo model",
    ]


def test_a_built_in_value_displaces_vaguer_words_for_the_same_entity():
    rule = "entity: (?<amount> @money)"
    assert merged(rule, "pay $50 of my balance", ("amount", "balance")) == ["amount=$50 rule"]
    assert merged(rule, "pay my balance", ("amount", "balance")) == ["amount=balance model"]
    assert merged(f"{rule}\nlookup: (?<amount> balance)", "pay $50 of my balance") == ["amount=$50 rule"]
    assert merged(f"{rule}\nlookup: (?<amount> balance)", "pay my balance") == ["amount=balance rule"]


def test_a_number_in_a_rules_time_counts_nothing():
    rules = "entity: (?<when> @datetime)\nentity: (?<sum> @money)"
    kinds = {"seats": ["number"], "price": ["number"]}
    assert merged(rules, "tomorrow at 5", ("seats", "5"), kinds=kinds) == ["when=tomorrow at 5 rule"]
    assert merged(rules, "for $5", ("price", "5"), kinds=kinds) == ["sum=$5 rule", "price=5 model"]


def test_the_lookup_of_a_marked_entity_gives_the_value_and_the_tagger_decides():
    rule = "lookup: (?<city> @city)"
    assert merged(rule, "Oslo or nyc", ("city", "nyc"), learnt=["city"]) == ["city=New York model"]
    assert merged(rule, "Oslo or nyc") == ["city=Oslo rule", "city=New York rule"]


def test_a_lookup_never_fires_inside_another_entity():
    rules = (
        "lookup: (?<kind> @kind)\nlookup: (?<card> @card)\nlookup: (?<n> @number)\nentity: (?<sum> @money)"
    )
    assert merged(rules, "iron bank card, $5") == ["card=iron bank rule", "sum=$5 rule"]
    assert merged(rules, "the Bank Job for 2", ("film", "Bank Job"), ("seats", "2")) == [
        "film=Bank Job model",
        "n=2 rule",
        "seats=2 model",
    ]


FORM = r"""
lookup: (?<origin> @city)
lookup: (?<destination> @city)
entity: (?<choice> @ordinal)
[pay]
without (?<extra> ham | not spicy)
pay (?<amount> @money) at (?<when> @time)
code (?<code> /\d{4}/ /[a-z]{2}/ | none at all)
call me (?<name> .+)
[cancel]
cancel
"""


@pytest.mark.parametrize(
    ("text", "expect", "entities"),
    [
        ("nyc", None, []),
        ("nyc please", ["origin"], [("origin", "New York", None)]),
        ("make it $50", ["amount"], [("amount", "$50", "money")]),
        ("50", ["amount"], [("amount", "50", "money")]),
        ("7", ["when"], [("when", "7", "time")]),
        ("$50, 7pm", ["amount", "when"], [("amount", "$50", "money"), ("when", "7pm", "time")]),
        ("it's 1234 AB", ["code"], [("code", "1234 AB", None)]),
        ("none at all", ["code"], [("code", "none at all", None)]),
        ("none", ["code"], []),
        ("Imani Obi", ["name"], [("name", "Imani Obi", None)]),
        ("cancel", ["name"], []),
        ("why?", ["name"], []),
        ("Sorry, I don't know", ["name"], []),
        ("No Bo", ["name"], [("name", "No Bo", None)]),
        ("not nyc", ["origin"], []),
        ("not from nyc, from Oslo", ["origin"], [("origin", "Oslo", None)]),
        ("Oslo instead of York", ["origin"], [("origin", "Oslo", None)]),
        ("why not Oslo", ["origin"], [("origin", "Oslo", None)]),
        ("no, Oslo", ["origin"], [("origin", "Oslo", None)]),
        ("I think not. Oslo", ["origin"], [("origin", "Oslo", None)]),
        ("not Imani", ["name"], []),
        ("go ahead", ["name"], []),
        ("not spicy", ["extra"], [("extra", "not spicy", None)]),
        ("the cheaper one", ["choice"], []),
        ("the least expensive one", ["amount"], []),
        ("the second one", ["choice"], [("choice", "second", "ordinal")]),
        ("not the second", ["choice"], []),
        ("just one", ["choice"], [("choice", "one", "ordinal")]),
        ("50", ["no such entity"], []),
    ],
)
def test_rules_alone_take_a_bare_answer_for_what_is_expected(text, expect, entities):
    [answer] = Classifier(rules_of(FORM, LISTS), None, frozenset()).classify([text], Query(expect=expect))
    assert [(e.name, e.value, e.resolved and e.resolved["type"]) for e in answer.entities] == entities


def segmentations(first, length, slots):
    if first == length:
        yield []
        return
    yield from segmentations(first + 1, length, slots)
    for slot, last in itertools.product(range(slots), range(first + 1, length + 1)):
        yield from ([Span(slot, first, last), *rest] for rest in segmentations(last, length, slots))


def test_decoding_finds_the_best_of_all_valid_taggings():
    rng, numbers = random.Random(0), np.random.default_rng(0)
    for _ in range(200):
        length = rng.randint(1, 4)
        scores = numbers.normal(size=(length, 9)).astype(np.float32)
        best = max(
            segmentations(0, length, 2), key=lambda spans: scores[range(length), encode(spans, length)].sum()
        )
        assert decode(scores)[0] == best


def read(text, *spans, affixes=None, language="en", expect=(), **taught):
    """The entities that the tagger makes of these spans of words, where `ham` and `lemon` were marked."""
    values = {"ham": {"x": None}, "lemon": {"x": "citrus"}}
    usual = {"values": values, "kinds": {}, "whole": (), "closings": {}}
    schema = Schema(slots=[("x",)], names=["x"], marked=["x"], by_label=[], **usual | taught)
    tokens = tokenize(text)
    correct = {"lemno": "lemon"}
    known, affixes = KnownValues(schema, language), Affixes(language, affixes or {})
    reader = SpanReader(schema, known, affixes, lambda word: correct.get(word, word), text, tokens, [])
    return [e.value for e in reader.entities([Span(0, *span) for span in spans], [0.0] * len(tokens), expect)]


def test_neighbouring_spans_are_one_value_unless_both_are_known():
    assert read("Mei Ling, Bo", (0, 1), (1, 2), (2, 3)) == ["Mei Ling", "Bo"]
    assert read("ham lemon", (0, 1), (1, 2)) == ["ham", "citrus"]


def test_a_non_answer_holds_no_new_value():
    assert read("hmm, not sure", (2, 3)) == []
    assert read("stop", (0, 1), values={"stop": {"x": None}}) == ["stop"]
    assert read("one moment", (0, 1), values={"one": {"x": None}}, kinds={"x": ["number"]}) == []
    assert read("play Help", (1, 2)) == ["Help"]


def test_affixes_follow_the_annotations():
    assert read("Wendy's", (0, 1)) == ["Wendy"]
    assert read("Wendy's", (0, 1), whole=["x"]) == ["Wendy's"]
    assert read("at 7 p.m. or 8pm.", (1, 4), (5, 6)) == ["7 p.m.", "8pm"]
    assert read("8pm.", (0, 1), closings={"x": {"pm.": True}}) == ["8pm."]
    assert read("Hello (live)", (0, 2)) == ["Hello (live)"]


def test_a_closed_set_takes_only_its_own_values_in_any_form():
    assert read("Monitor", (0, 1), closed=["x"], expect=["x"]) == []
    assert read("Hams, lemno, very lemon", (0, 1), (1, 2), (2, 4), closed=["x"]) == [
        "ham",
        "citrus",
        "citrus",
    ]
    assert read("hamster, lemon tree", (0, 1), (1, 3), closed=["x"]) == []
    assert read("alto", (0, 1), closed=["x"], values={"alta": {"x": None}}, language="es") == ["alta"]
    assert read("grote", (0, 1), closed=["x"], values={"grot": {"x": "large"}}, language="nl") == ["large"]
    assert read("Hams, lemno", (0, 1), (1, 2)) == ["Hams", "lemno"]


def test_a_few_proper_names_take_another_where_something_says_that_it_is_one():
    names = {"closed": ["x"], "proper": ["x"]}
    assert read("fly to Lima", (2, 3), **names) == read("Lima", (0, 1), expect=["x"], **names) == ["Lima"]
    assert read("Monitor", (0, 1), **names) == []


def test_a_known_value_is_found_in_a_case_that_no_mark_shows():
    taught = {"values": {"tampere": {"x": None}}, "spellings": {"tampere": "Tampere"}}
    assert read("Tampereelle", (0, 1), affixes={"x": ((), ("ella",))}, language="fi", **taught) == ["Tampere"]


def test_a_value_with_an_ending_that_no_mark_shows_is_another_word():
    assert read("lemonssa, lemonade", (0, 1), (1, 2), affixes={"x": ((), ("ssa",))}) == ["citrus"]
    assert read("lemonade", (0, 1)) == ["lemonade"]


def test_many_lookups_are_settled_as_each_would_be_alone():
    rules = "lookup: (?<kind> @kind)\nlookup: (?<card> @card)\nlookup: (?<city> @city)"
    found = merged(rules, "the iron bank in New York, " * 100)
    assert found == ["card=iron bank rule", "city=New York rule"] * 100
