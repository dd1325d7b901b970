import random

import pytest

from rulefuse.patterns import Source
from rulefuse.patterns.syntax.merge import Clash, merge_rules

BASE = "@please = please\n\n# Greetings\n[greet]\nhello\n\n[cancel]\ncancel\nstop it\n"


def rules(text):
    return {(rule.intent, rule.mode, rule.pattern) for rule in Source(text).rules()}


def test_additions_at_the_same_place_stay_rules_of_their_own_intents():
    merged = merge_rules(BASE, BASE + "\n[bye]\n# Short\nbye\n", BASE + "call it off\n")
    assert merged.conflicts == []
    assert merged.text == BASE + "call it off\n\n[bye]\n# Short\nbye\n"


@pytest.mark.parametrize("theirs", [["cancel it"], []])
def test_a_rule_that_both_changed_is_a_conflict_and_mine_stands(theirs):
    mine = BASE.replace("\ncancel\n", "\ncancel my order\n")
    merged = merge_rules(BASE, mine, BASE.replace("\ncancel\n", "\n".join(["", *theirs, ""])))
    assert merged.conflicts == [Clash("cancel", ["cancel"], ["cancel my order"], theirs)]
    assert merged.text == mine


def test_changes_of_neighbouring_rules_and_of_a_definition_merge():
    mine = BASE.replace("\ncancel\n", "\ncancel my order\n")
    theirs = BASE.replace("stop it", "hint: stop it").replace("= please", "= please | pls")
    merged = merge_rules(BASE, mine, theirs)
    assert (merged.text, merged.conflicts) == (theirs.replace("\ncancel\n", "\ncancel my order\n"), [])
    clash = merge_rules(BASE, BASE.replace("= please", "= kindly"), theirs)
    assert [c.theirs for c in clash.conflicts] == [["@please = please | pls"]]
    assert Source(clash.text).definitions() == {"please": "kindly"}


def test_a_new_rule_follows_a_rename_and_outlives_a_deleted_section():
    mine = BASE.replace("hello", "hello\nhi")
    assert ("welcome", "decide", "hi") in rules(
        merge_rules(BASE, mine, BASE.replace("[greet", "[welcome")).text
    )
    deleted = BASE.replace("# Greetings\n[greet]\nhello\n\n", "")
    assert rules(merge_rules(BASE, mine, deleted).text) == rules(deleted) | {("greet", "decide", "hi")}


def test_moving_the_rules_of_an_intent_that_has_examples_is_no_rename():
    moved, added = BASE.replace("[greet", "[cancel"), BASE.replace("hello", "hello\nhi")
    assert ("greet", "decide", "hi") in rules(merge_rules(BASE, moved, added, taught={"greet"}).text)


@pytest.mark.parametrize("seed", range(100))
def test_the_merge_holds_exactly_what_each_side_kept_or_added(seed):
    rng = random.Random(seed)

    def edited(lines, who):
        lines = [line for line in lines if line.startswith("[") or rng.random() > 0.15]
        for n in range(rng.randrange(4)):
            new = [
                [f"{who}{n}"],
                ["# note"],
                [""],
                [f"entity: {who}{n}"],
                [f"[{rng.choice('abcd')}]", f"{who}{n}"],
            ]
            at = rng.randint(1, len(lines))
            lines[at:at] = rng.choice(new)
        return lines

    base = edited(["[a]", "one", "two", "", "[b]", "three", "hint: four"], "old")
    base, mine, theirs = ("\n".join(lines) for lines in (base, edited(base, "my"), edited(base, "their")))
    merged = merge_rules(base, mine, theirs)
    old, own, other = map(rules, (base, mine, theirs))
    expected = (own & other) | (own - old) | (other - old)
    overruled = {line for clash in merged.conflicts for line in clash.theirs}
    if {intent for intent, *_ in old} <= {intent for intent, *_ in own & other}:
        assert rules(merged.text) <= expected
        assert {pattern for *_, pattern in expected - rules(merged.text)} <= {
            x.split()[-1] for x in overruled
        }
    assert Source(merged.text).outline.problems == []


@pytest.mark.parametrize("taught", [(), {"refund"}])
@pytest.mark.parametrize("step", [1, -1])
def test_a_rename_with_an_edit_is_no_clash_with_the_edit_of_another_rule(taught, step):
    sides = ["[repay]\nmoney back now\nrefund\n", "[refund]\nmoney back\nrefund me\n"]
    merged = merge_rules("[refund]\nmoney back\nrefund\n", *sides[::step], taught=taught)
    assert rules(merged.text) == {("repay", "decide", "money back now"), ("repay", "decide", "refund me")}
    assert merged.conflicts == []


def test_a_new_rule_follows_two_intents_that_swapped_their_names():
    merged = merge_rules("[a]\none\n[b]\ntwo\n", "[b]\none\n[a]\ntwo\n", "[a]\none\nuno\n[b]\ntwo\n")
    assert merged.text == "[b]\none\nuno\n[a]\ntwo\n"
