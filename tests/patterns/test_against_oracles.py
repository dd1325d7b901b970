"""Small patterns on every small message, against Python's `re`; and their automata against automata-lib."""

import random
import re
from itertools import product

import pytest
from automata.fa.dfa import DFA

from rulefuse.entities import merge
from rulefuse.patterns import RuleSet, sample
from rulefuse.patterns.matching.wordlist import TAGS
from tests.support.patterns import (
    LEAVES,
    Twin,
    anchored,
    entities,
    every_twin,
    intents,
    one_rule,
    random_twin,
    scan,
    valid_twins,
)

RICH_LEAVES = [
    *LEAVES,
    Twin("/[bc].*/", "[bc]", 1),
    Twin("/.*[cd]/", "[cd]", 1),
    Twin("!(b | /d+/)", "[^bd]"),
]


def messages(letters, longest):
    return ["".join(word) for length in range(longest + 1) for word in product(letters, repeat=length)]


def assert_same_spans(twins, rules, texts):
    searches = [re.compile(twin.regex).search for twin in twins]
    for text in texts:
        expected = {index: m.span() for index, search in enumerate(searches) if (m := search(text))}
        found = {m.index: (m.first, m.last) for m in scan(rules, " ".join(text)).matches}
        assert found == expected, (text, [twins[i] for i, _ in found.items() ^ expected.items()][:3])


@pytest.fixture(scope="module")
def small():
    twins = [twin for size in range(1, 5) for twin in every_twin(size)]
    # Those of four parts that only pile up repeats add nothing but time.
    twins = [twin for twin in twins if twin.pattern.count("(") < 3]
    return valid_twins(anchored(t, *ends) for t in twins for ends in product((False, True), repeat=2))


@pytest.fixture(scope="module")
def larger():
    rng = random.Random(0)
    twins, rules = valid_twins(random_twin(rng, 4, RICH_LEAVES, ["m", "n", "o"]) for _ in range(350))
    return twins, RuleSet.from_bytes(rules.to_bytes(), {})


def test_every_small_pattern_matches_the_words_that_re_does(small):
    assert len(small[0]) > 1500
    assert_same_spans(*small, messages("abc", 5))


def test_larger_patterns_match_the_words_that_re_does(larger):
    rng = random.Random(1)
    longer = ["".join(rng.choices("abcde", k=rng.randint(5, 10))) for _ in range(150)]
    assert_same_spans(*larger, messages("abcd", 4) + longer)


def test_captures_are_those_of_re(larger):
    twins, rules = larger
    captured = 0
    for letters in messages("abcd", 4) + messages("ab", 6):
        found = scan(rules, text := " ".join(letters))
        for match in found.matches:
            regex = re.compile(twins[match.index].regex)
            spans = {(name, *m.span(name)) for m in regex.finditer(letters) for name in regex.groupindex}
            expected = {(name, 2 * first, 2 * last - 1) for name, first, last in spans if first < last}
            if regex.groups:
                ours = {(e.name, e.start, e.end) for e in merge.captured(text, found, match.rule.intent)}
                assert ours == expected, (match.rule.pattern, text)
                captured += len(ours)
    assert captured > 5000


def test_word_lists_match_as_their_entries_would():
    rng = random.Random(2)
    leaves = [*LEAVES, Twin("@p", "(?:x|yz)"), Twin("@q", "vwu"), Twin("!@q", "[^vwu]")]
    twins, rules = valid_twins((random_twin(rng, 3, leaves) for _ in range(150)), p=["x", "y z"], q=["v w u"])
    assert_same_spans(twins, rules, messages(["a", "b", "x", "yz", "vwu"], 4))
    assert all(is_minimal(compiled) for compiled in rules.compiled if compiled.states < 40)


def test_lists_whose_entries_overlap_match_alike_in_the_dfa_and_the_nfa():
    rng = random.Random(5)
    lists = {"p": ["a", "b c"], "q": ["a b", "c"], "r": ["b", "a b c"], "s": ["c a", "b b"]}
    leaves = [*LEAVES[:3], *(Twin(f"@{name}", name) for name in lists), Twin("!@q", "n")]
    _, rules = valid_twins((random_twin(rng, 3, leaves) for _ in range(80)), **lists)
    for letters in messages("abcd", 4):
        reading, _ = rules.read(list(letters))
        for rule, compiled in zip(rules.rules, rules.compiled, strict=True):
            automaton = compiled.automaton
            spans = automaton.finder.spans(automaton.positions(reading, automaton.classes(reading)), [])
            assert automaton.matches(reading) == any(spans), (rule.pattern, letters)


def is_minimal(compiled):
    dfa = compiled.automaton.dfa
    tag_sets = [
        dict(zip(compiled.lists, tags, strict=True)) for tags in product(TAGS, repeat=len(compiled.lists))
    ]
    symbols = list(product(range(len(dfa.bases[0])), tag_sets))
    transitions = {}
    for state in range(len(dfa.entries)):
        rows = [(tags.items(), dfa.targets(row)) for tags, row in dfa.choices(state)]
        transitions[state] = {
            str(number): next((targets[word] for asked, targets in rows if asked <= tags.items()), state)
            for number, (word, tags) in enumerate(symbols)
        }
    oracle = DFA(
        states=set(transitions),
        input_symbols=set(transitions[0]),
        transitions=transitions,
        initial_state=0,
        final_states={state for state, accepting in enumerate(dfa.accepting) if accepting},
    )
    return len(oracle.minify().states) == compiled.states


def test_automata_are_minimal(small, larger):
    for _, rules in small, larger:
        for rule, compiled in zip(rules.rules, rules.compiled, strict=True):
            assert is_minimal(compiled), rule.pattern


def test_the_states_visited_say_which_rules_match(larger):
    _, rules = larger
    accepting = [flag for compiled in rules.compiled for flag in compiled.automaton.dfa.accepting]
    owners = [index for index, compiled in enumerate(rules.compiled) for _ in range(compiled.states)]
    assert len(owners) == rules.state_count
    for letters in messages("abc", 3):
        found = scan(rules, " ".join(letters))
        matching = {match.index for match in found.matches}
        assert {owners[state] for state in found.states()} == matching
        assert {owners[state] for state in found.states() if accepting[state]} >= matching


def test_samples_match_their_rule(larger):
    twins, rules = larger
    rng = random.Random(3)
    sampled = [sample(rules, index, rng, list("abcde")) for index in range(len(twins))]
    assert sampled.count(None) < len(twins) / 50
    assert all(str(index) in intents(rules, " ".join(words)) for index, words in enumerate(sampled) if words)


@pytest.mark.parametrize("gap", ["{0,12}", "{3,12}", "{12,}"])
def test_long_gaps_match_as_in_re(gap):
    rng = random.Random(4)
    twins, rules = valid_twins([Twin(f"a .{gap} b .{gap} c", f"a.{gap}b.{gap}c")])
    texts = ["".join(rng.choices("abcx", [1, 1, 1, 9], k=rng.randint(5, 50))) for _ in range(500)]
    assert_same_spans(twins, rules, texts)


def test_a_pattern_that_would_make_a_backtracker_explode_is_matched():
    rules = one_rule("^ (?<all> (((a)+)+ b | a | a a)*) c")
    assert entities(rules, "a " * 2000 + "c") == [("all", "a " * 1999 + "a", 0, 3999)]
    assert not intents(rules, "a " * 2000 + "d c")
