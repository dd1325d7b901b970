import random

import pytest

from rulefuse.data.example import Example
from rulefuse.patterns import Source, compile_rules
from rulefuse.quality.suggestions import suggest_rules
from rulefuse.text.tokenizer import tokenize

FRAMES = ["{} please", "i need {}", "help with {} today", "about {} again", "so {} then"]


def rules_of(text="", language="en"):
    return compile_rules(Source().replace(text), {}, language)


def framed(phrase, intent, **more):
    return [Example(frame.format(phrase), intent, **more) for frame in FRAMES]


def pairs(suggestions):
    return [(suggestion.intent, suggestion.pattern) for suggestion in suggestions]


EXAMPLES = [*framed("a refund", "refund"), *framed("a puncture", "damage"), Example("puncture", "damage")]


def test_the_shortest_telling_patterns_are_suggested_best_first():
    suggestions = suggest_rules(EXAMPLES, [], rules_of(), 10)
    assert pairs(suggestions) == [("damage", "puncture"), ("refund", "refund")]
    assert (suggestions[0].right, suggestions[0].wrong, suggestions[0].new_examples) == (6, 0, 6)
    assert suggestions[1].samples == ("a refund please", "i need a refund", "help with a refund today")
    assert suggest_rules(EXAMPLES, [], rules_of(), 1) == suggestions[:1]


def test_what_a_rule_decides_is_not_suggested_again_but_what_it_only_hints_at_is():
    rules = rules_of("[damage]\npuncture\n[refund]\nhint: a refund\n")
    assert pairs(suggest_rules(EXAMPLES, [], rules, 10)) == [("refund", "refund")]


def test_a_lone_word_is_suggested_as_a_hint_and_only_once():
    assert {found.mode for found in suggest_rules(EXAMPLES, [], rules_of(), 10)} == {"hint"}
    assert pairs(suggest_rules(EXAMPLES, [], rules_of("[refund]\nhint: refund\n"), 10)) == [
        ("damage", "puncture")
    ]


def test_a_rule_that_a_veto_would_kill_is_not_suggested():
    assert pairs(suggest_rules(EXAMPLES, [], rules_of("[refund]\nveto: refund\n"), 10)) == [
        ("damage", "puncture")
    ]


def test_uncovered_messages_bring_a_suggestion_when_the_examples_are_all_covered():
    rules = rules_of("[damage]\npuncture\n[refund]\na refund\n")
    messages = ["refund me", "my refund is late", "a refund now", "hello"]
    [suggestion] = suggest_rules(EXAMPLES, messages, rules, 10)
    assert (suggestion.pattern, suggestion.new_examples) == ("refund", 0)
    assert (suggestion.messages, suggestion.new_messages) == (3, 2)
    assert suggestion.message_samples == ("refund me", "my refund is late")


def test_out_of_scope_examples_count_against_a_pattern_and_get_no_rules():
    examples = [*EXAMPLES, *framed("tax refund law", None)]
    assert pairs(suggest_rules(examples, [], rules_of(), 10)) == [
        ("damage", "puncture"),
        ("refund", "a refund"),
    ]


def test_test_examples_are_not_read():
    examples = [*EXAMPLES, *framed("a refund", "other", test=True)]
    assert suggest_rules(examples, [], rules_of(), 10) == suggest_rules(EXAMPLES, [], rules_of(), 10)


def test_a_gap_joins_words_that_tell_only_together():
    middles = [
        "my",
        "the",
        "our old",
        "that new",
        "this",
        "one",
        "her big",
        "a",
        "his",
        "every",
        "some",
        "no",
    ]
    examples = [Example(f"close {middle} account", "close") for middle in middles]
    examples += [Example(f"close {middle} window", "other") for middle in middles[:4]]
    examples += [Example(f"open {middle} account", "other") for middle in middles[4:8]]
    assert ("close", "close .{0,2} account") in pairs(suggest_rules(examples, [], rules_of(), 10))


@pytest.mark.parametrize("word", ["$", "+", "🎉", "3.5", "don't", "票", "hint", "a@example.org"])
def test_any_word_and_intent_name_can_be_suggested(word):
    examples = [*framed(word, "价格 [a]/b"), *framed("nothing", None)]
    [suggestion] = suggest_rules(examples, [], rules_of(), 10)
    assert (suggestion.intent, suggestion.right) == ("价格 [a]/b", 5)


@pytest.mark.parametrize(
    "examples",
    [
        [],
        framed("a refund", "refund"),
        [Example("", "a"), Example("???", "b")],
        [Example("a refund", "refund")] * 9 + [Example("hello", "greet")],
    ],
    ids=["none", "one intent", "no words", "copies"],
)
def test_too_little_evidence_gives_no_suggestions(examples):
    assert suggest_rules(examples, ["a refund"], rules_of(), 10) == []


@pytest.mark.parametrize("seed", range(5))
def test_the_evidence_is_what_the_rule_does_once_added(seed):
    rng = random.Random(seed)
    cues = {"a": ["red", "big dog"], "b": ["dog big", "blue"], "c": ["green", "dog dog"], None: ["grey"]}

    def text(intent):
        filler = ["x", "y", "z", "big", "v", "w"]
        return " ".join([*rng.sample(filler, 2), rng.choice(cues[intent]), *rng.sample(filler, 1)])

    intents = rng.choices(list(cues), k=300)
    examples = [Example(text(intent), intent if rng.random() > 0.02 else "a") for intent in intents]
    messages = [text(intent) for intent in intents[:80]]
    existing = rules_of("[a]\nx red\n")
    suggestions = suggest_rules(examples, messages, existing, 8)
    assert len(suggestions) >= 3
    rng.shuffle(examples)
    assert pairs(suggest_rules(examples, messages, existing, 8)) == pairs(suggestions)
    for found in suggestions:
        rule = compile_rules(Source().add(found.intent, found.pattern, "decide")[0], {}, "en")
        assert found.mode == ("hint" if len(found.pattern.split()) == 1 else "decide")
        hit = [example for example in examples if rule.scan(tokenize(example.text)).matches]
        right = [example.text for example in hit if example.intent == found.intent]
        seen = [message for message in messages if rule.scan(tokenize(message)).matches]
        assert (found.right, found.wrong, found.messages) == (len(right), len(hit) - len(right), len(seen))
        assert found.new_examples == sum("x red" not in text for text in right)
        assert found.new_messages == sum("x red" not in text for text in seen)
        assert found.right >= 9 * found.wrong


def test_an_everyday_word_needs_more_evidence_than_a_few_examples():
    examples = [*framed("a refund", "refund"), *framed("where", "find")]
    assert ("find", "where") in pairs(suggest_rules(examples, [], rules_of()))
    everyday = ["where is the cat", "where does a bird sleep"]
    assert pairs(suggest_rules(examples, [], rules_of(), everyday=everyday)) == [("refund", "refund")]
