import random

import pytest

from rulefuse import Bot
from rulefuse.errors import InvalidInput
from rulefuse.patterns import RuleSet, near_misses, sample
from rulefuse.patterns.analysis import analyse, graph, samples
from rulefuse.text import tokenize
from rulefuse.values import KINDS
from tests.support.patterns import compiled, entities, intents, one_rule, problems, scan


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("pay @money", "pay $50", "pay 50"),
        ("^ @date $", "on the 5th of May", "on the 5th floor"),
        ("on the @date", "on the 5th of May", "on the way"),
        ("^ @time $", "at 5", "5"),
        ("at @time", "at 5", "at 5 shops"),
        ("in @duration", "in 2 hours", "in 2 parts"),
        ("from @date to @date", "from May 1 to 7", "from May 1 to Boston"),
        ("@number @number @number", "2024-01-05", "2024"),
        ('^ ("-")? @number $', "-5", "5 -"),
        ("^ @number $", "192.168.1.2", "5pm"),
        ("room !@number", "room service", "room fifty two"),
        ("room !(@number | none)", "room service", "room 12"),
        ("^ (@email | @phone | @url) $", "+44 20 7946 0958", "44"),
    ],
)
def test_a_built_in_value_stands_in_a_rule_like_a_list(pattern, matching, other):
    rules = one_rule(pattern)
    assert (intents(rules, matching), intents(rules, other)) == (["x"], [])


def test_a_capture_holds_the_value_without_the_words_that_lead_to_it():
    for rules in compiled("entity: (?<n> @ordinal)"), one_rule("take (?<n> @ordinal)"):
        assert entities(rules, "take the second") == [("n", "second", 9, 15)]
    assert entities(compiled("entity: (?<n> @number)"), "250g, $42, fifty two") == [
        ("n", "250", 0, 3),
        ("n", "42", 7, 9),
        ("n", "52", 11, 20),
    ]


@pytest.mark.parametrize(
    ("pattern", "text", "captured"),
    [
        ("(?<n> @number) million", "2 million", ["2"]),
        ('(?<n> @number) "/" (?<n> @number)', "1/2", ["1", "2"]),
        ('(?<n> @number) "-" (?<n> @number)', "8 -5", ["8", "5"]),
        ("set .* (?<n> @number)", "set it to -5", ["-5"]),
        ("set (?<n> @number)", "set 2 million", ["2000000"]),
    ],
)
def test_a_number_is_taken_apart_only_for_a_rule_that_cannot_match_it_whole(pattern, text, captured):
    assert [value for _, value, *_ in entities(one_rule(pattern), text)] == captured


def test_a_definition_or_a_list_hides_the_built_in_value():
    for rules in compiled("@date = fig\n[x]\n@date"), one_rule("@date", date=["fig"]):
        assert (intents(rules, "fig"), intents(rules, "tomorrow")) == (["x"], [])
    assert "Did you mean @money?" in problems("[x]\n@mony")[0].message


@pytest.mark.parametrize("language", ["en", "de", "es", "fr", "pt", "nl"])
def test_every_sample_is_a_value_of_its_kind(language):
    rules = compiled("".join(f"[{kind}]\n^ @{kind} $\n" for kind in KINDS), language)
    for index, kind in enumerate(KINDS):
        phrases = rules.taggers[kind].phrases
        assert [phrase for phrase in phrases if kind not in intents(rules, phrase)] == []
        assert (sample(rules, index, random.Random(0), []) is not None) == bool(phrases)


def test_the_authoring_tools_know_the_built_in_names():
    rules = compiled("[pay]\npay @money on @date\n[other]\npay 7 euros on christmas day")
    rules = RuleSet.from_bytes(rules.to_bytes(), {})
    assert all("pay" in intents(rules, text) for text in samples(rules, 0, 5))
    assert len(analyse(rules).overlaps) == 1
    misses = near_misses(rules, scan(rules, "pay $5 on time"), 1)
    assert [(miss.rule.intent, miss.expected) for miss in misses] == [("pay", ("@date",))]
    drawn = graph(rules, 0, tokenize(text := "pay $5 on 2024-01-05"), text)
    assert drawn.states[drawn.path[-1]].accepting
    assert any("@money" in edge.label for edge in drawn.edges)


def test_a_bot_resolves_from_now_in_its_own_zone_and_formats(tmp_path):
    (tmp_path / "bot.rules").write_text("[book]\nbook .* (?<when> @datetime)\n")
    (tmp_path / "rulefuse.json").write_text(
        '{"format": "rulefuse", "version": 2, "settings": {"language": "en-GB", "timezone": "Europe/London"}}'
    )
    bot = Bot.load(tmp_path)
    [entity] = bot.classify("book it for 1/6 at 5pm", now="2022-03-15T09:00:00Z").entities
    assert (entity.value, entity.resolved["value"]) == ("1/6 at 5pm", "2022-06-01T17:00:00+01:00")
    with pytest.raises(InvalidInput, match="offset"):
        bot.classify("book it", now="2022-03-15T09:00:00")
    with pytest.raises(InvalidInput, match="years"):
        bot.classify("book it for today", now="0001-01-01T00:00:00+05:00")
