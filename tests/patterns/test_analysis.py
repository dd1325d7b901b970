import random
import re
from itertools import combinations, product

import pytest

from rulefuse.patterns.analysis import analyse, graph, samples
from rulefuse.patterns.analysis.drawing import MOST_STATES
from rulefuse.text import tokenize
from tests.support.patterns import compiled, intents, one_rule, random_twin, valid_twins

LISTS = {"city": ["Oslo", "Lima", "Bern", "New York", "Santa Fe"], "name": ["Al", "Bo", "Cy", "Santa Fe"]}


@pytest.mark.parametrize(
    ("first", "second", "example"),
    [
        ("switch pump (on)?", "switch pump (off)?", "switch pump"),
        ("cancel", "cancel my order", "cancel my order"),
        ("book .{0,3} flight", "book cheap flight", "book cheap flight"),
        ("cancel my .", "cancel . order", "cancel my order"),
        ("play .+", "play music", "play music"),
        ("^ . $", "hello", "hello"),
        ("to @city", "to new york", "to new york"),
        ("call @name", "call @city", "call santa fe"),
        ("/fl.+/", "flights", "flights"),
        ("room @number", "room 101", "room 101"),
        ("去成都", "成都", "去成都"),
        ("book flight", "cancel order", None),
        ("book flight", "flight status", None),
        ("book .* flight", "book .* hotel", None),
        ("play .+", "weather", None),
        ("^ cancel $", "cancel my order", None),
        ("is !not good", "is not good", None),
        ("to @city", "to mars", None),
        ("cancel\nveto: order", "cancel order", None),
        ("hint: cancel", "cancel order", None),
    ],
)
def test_rules_overlap_only_where_they_claim_the_same_words(first, second, example):
    report = analyse(compiled(f"[a]\n{first}\n[b]\n{second}", **LISTS))
    assert [overlap.example for overlap in report.overlaps] == ([example] if example else [])
    assert report.complete


def test_two_regexes_overlap_in_a_word_that_both_match():
    rules = compiled("[a]\n/un.+/\n[b]\n/.+ed/")
    [overlap] = analyse(rules).overlaps
    assert overlap.rules == rules.rules
    assert re.fullmatch(r"un\S+ed", overlap.example)


def test_rules_that_can_match_the_same_phrase_are_always_found():
    rng = random.Random(0)

    def pattern():
        return " ".join(rng.choice(["a", "b", "c", "(a | d)", "(b c | d)", "(c)?"]) for _ in range(3)) + " d"

    patterns = [pattern() for _ in range(40)]
    rules = compiled("".join(f"[{n}]\n{pattern}\n" for n, pattern in enumerate(patterns)))
    whole = compiled("".join(f"[{n}]\n^ {pattern} $\n" for n, pattern in enumerate(patterns)))
    found = {tuple(rule.intent for rule in o.rules): o.example for o in analyse(rules).overlaps}
    assert all(set(pair) <= set(intents(rules, example)) for pair, example in found.items())
    for words in (words for length in range(1, 6) for words in product("abcd", repeat=length)):
        for pair in combinations(intents(whole, " ".join(words)), 2):
            assert len(found[pair].split()) <= len(words)


@pytest.mark.parametrize(
    ("text", "redundant", "vetoed"),
    [
        ("show flights\nflights", [(1, 2)], []),
        ("a | b\nb | a", [(2, 1)], []),
        ("to @city now\nto .{0,2} now\nto @city", [(1, 3)], []),
        ("hint: cheap fare\nfare", [(1, 2)], []),
        ("cheap fare\nhint: fare", [], []),
        ("to (?<city> @city)\nto", [], []),
        ("a .{0,9} b\na .{0,8} b", [(2, 1)], []),
        ("flights\n[y]\nshow flights", [], []),
        ("not happy\nhappy now\nveto: not", [], [(1, 3)]),
        ("veto: not now\nveto: /no.*/", [(1, 2)], []),
    ],
)
def test_a_rule_that_another_covers_is_reported(text, redundant, vetoed):
    report = analyse(compiled(f"[x]\n{text}", **LISTS))
    assert [(found.rule.id, found.by.id) for found in report.redundant] == redundant
    assert [(found.rule.id, found.by.id) for found in report.vetoed] == vetoed


def test_a_redundant_rule_never_matches_alone():
    rng = random.Random(1)
    twins, _ = valid_twins(random_twin(rng, 3) for _ in range(80))
    report = analyse(compiled("[x]\n" + "\n".join(twin.pattern for twin in twins)))
    texts = ["".join(letters) for length in range(7) for letters in product("abc", repeat=length)]
    assert len(report.redundant) > 10
    for found in report.redundant:
        narrow, wide = (re.compile(twins[rule.id - 1].regex) for rule in (found.rule, found.by))
        assert all(wide.search(text) for text in texts if narrow.search(text))


def test_an_analysis_that_is_cut_short_says_so():
    assert not analyse(compiled("[a]\nx\n[b]\nx"), seconds=0).complete
    crowded = analyse(compiled("".join(f"[{n}]\nx\n" for n in range(70))))
    assert (len(crowded.overlaps), crowded.complete) == (2000, False)
    assert analyse(compiled("")).complete


def test_samples_are_distinct_repeatable_and_match():
    rules = one_rule("(fly | go) .{0,2} to @city", **LISTS)
    sentences = samples(rules, 0, 8)
    assert len(set(sentences)) == 8
    assert sentences == samples(rules, 0, 8)
    assert all(intents(rules, sentence) for sentence in sentences)
    assert samples(one_rule("hello there"), 0, 5) == ["hello there"]


def test_the_graph_has_labelled_edges_and_the_messages_path():
    drawn = graph(one_rule(r"^ (hi | hey) (/\d+/ | @city)", **LISTS), 0, tokenize("hey new york again"))
    labels = {(edge.source, edge.target): edge.label for edge in drawn.edges}
    taken = [labels[step] for step in zip(drawn.path, drawn.path[1:], strict=False)]
    assert taken[0] == "hey, hi"
    assert taken[1] == "start of @city"
    assert taken[2].startswith("end of @city")
    assert taken[3] == "any"
    assert labels[drawn.path[1], drawn.path[-1]].startswith(r"/\d+/, @city")
    assert [state.id for state in drawn.states if state.accepting] == [drawn.path[-1]]
    assert sum(state.dead for state in drawn.states) == 1


def test_a_large_graph_is_cut_down_but_keeps_the_path():
    drawn = graph(one_rule("a .{8} b"), 0, tokenize("a a a a a a a a a b"))
    shown = {state.id for state in drawn.states}
    assert len(shown) <= MOST_STATES + 10 < drawn.state_count
    assert set(zip(drawn.path, drawn.path[1:], strict=False)) <= {(e.source, e.target) for e in drawn.edges}
    assert all({edge.source, edge.target} <= shown for edge in drawn.edges)
