import random

import pytest

from rulefuse.errors import InvalidInput, NotFound
from rulefuse.patterns import RuleError, Source, compile_rules, header
from tests.support.patterns import compiled, intents

FILE = """\
# Travel
@ask = show | list

# Prices
[fare]
  @ask fares
  hint: cheapest

# Hello
[greet]
hello
"""
SOURCE = Source().replace(FILE)


def summary(source):
    return [(rule.id, rule.intent, rule.mode, rule.pattern) for rule in source.rules()]


def test_a_file_is_read_into_rules_and_definitions():
    assert summary(SOURCE) == [
        (1, "fare", "decide", "@ask fares"),
        (2, "fare", "hint", "cheapest"),
        (3, "greet", "decide", "hello"),
    ]
    assert [rule.line for rule in SOURCE.rules()] == [6, 7, 11]
    assert SOURCE.definitions() == {"ask": "show | list"}


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + FILE,
        FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\r"),
        FILE.replace("\n", " \t\n\t"),
        FILE.replace(" ", "\u00a0"),
        FILE.replace("hint: ", "Hint :"),
        FILE.replace("hint: ", "hint："),
        FILE.replace("[fare]", "[ fare ]").replace(" = ", "="),
        FILE.replace("[greet]", "\ufeff[greet]").rstrip(),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(saved):
    assert SOURCE.replace(saved).rule_ids == (1, 2, 3)
    assert intents(compiled(saved), "hello, list fares, cheapest") == ["fare", "fare", "greet"]


def test_unchanged_rules_keep_their_ids_and_no_id_is_used_again():
    edited = SOURCE.replace("[greet]\nhello\nhello\n[fare]\ncheapest")
    assert edited.rule_ids == (3, 4, 5)
    assert edited.remove(5).add("fare", "cheapest", "decide")[1] == 6


def test_edits_keep_comments_and_layout():
    source, added = SOURCE.add("fare", "price", "veto")
    assert (added, source.text) == (4, FILE.replace("cheapest\n", "cheapest\n  veto: price\n"))
    assert SOURCE.update(2, "fare", "cheap", "decide").text == FILE.replace("hint: cheapest", "cheap")
    assert SOURCE.remove(2).text == FILE.replace("  hint: cheapest\n", "")
    assert SOURCE.add("bye", "bye", "decide")[0].text == FILE + "\n[bye]\nbye\n"
    assert SOURCE.add(None, "(?<n> a)", "entity")[0].text == FILE.replace(
        "list\n", "list\nentity: (?<n> a)\n"
    )
    windows = Source().replace(FILE.replace("\n", "\r\n"))
    assert windows.add("greet", "hi", "decide")[0].text == windows.text + "hi\r\n"


def test_any_run_of_edits_leaves_the_rules_that_were_asked_for():
    rng = random.Random(0)
    for start in ("", FILE, "\ufeff[a]\nx", "[a]\n[b]\nx\n[a]\nentity: (?<n> x)\n# end"):
        source = Source().replace(start)
        expected = {rule[0]: rule for rule in summary(source)}
        for step in range(150):
            mode = rng.choice(["decide", "hint", "veto", "entity"])
            rule = None if mode == "entity" else rng.choice("abc"), f"w{step}", mode
            action = rng.random() if expected else 0
            if action < 0.4:
                source, rule_id = source.add(*rule)
            elif action < 0.7:
                source = source.update(rule_id := rng.choice(list(expected)), *rule)
            else:
                source = source.remove(expected.pop(rng.choice(list(expected)))[0])
            if action < 0.7:
                expected[rule_id] = rule_id, rule[0], mode, rule[1]
            assert sorted(summary(source)) == sorted(expected.values())


def test_an_edit_of_a_missing_rule_or_with_the_wrong_intent_is_refused():
    with pytest.raises(NotFound, match="no rule 9"):
        SOURCE.remove(9)
    with pytest.raises(InvalidInput, match="needs an intent"):
        SOURCE.add(None, "a", "hint")
    with pytest.raises(InvalidInput, match="no intent"):
        SOURCE.update(1, "fare", "(?<n> a)", "entity")


@pytest.mark.parametrize("pattern", ["a\n[admin]\nb", "a\rb", "[admin]", "# a", "@ask = a", "veto: a", ""])
def test_a_pattern_cannot_become_another_kind_of_line(pattern):
    with pytest.raises(RuleError):
        compile_rules(SOURCE.add("fare", pattern, "decide")[0], {}, "en")


@pytest.mark.parametrize(
    "intent", ["a b", "faq/ask", "订票", "a]\n[b", " a ", '"a"', "a[0]", "#a", "a-z", "a\\"]
)
def test_any_intent_name_can_be_written(intent):
    assert Source(f"{header(intent)}\nhello").rules()[0].intent == intent
    assert intents(compile_rules(SOURCE.add(intent, "howdy", "decide")[0], {}, "en"), "howdy") == [intent]


def test_merging_adds_only_what_is_missing():
    other = "@ask = give\n@new = a\nentity: (?<n> @new)\n[greet]\nhello\nhi\nhi\n[bye]\nbye"
    merged = SOURCE.merge(other)
    assert merged.definitions() == {"ask": "give", "new": "a"}
    assert {*summary(merged)} - {*summary(SOURCE)} == {
        (4, None, "entity", "(?<n> @new)"),
        (5, "greet", "decide", "hi"),
        (6, "bye", "decide", "bye"),
    }
    assert len(merged.rules()) == 6
    assert merged.merge(other) == merged
    assert Source().merge(FILE) == SOURCE


def test_merging_never_gives_a_stray_rule_to_the_last_intent():
    with pytest.raises(RuleError, match="no intent"):
        SOURCE.merge("stray")
