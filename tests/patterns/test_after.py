"""`after:` lines: what they match, their mistakes, and edits that keep them true."""

import random
import re

import pytest

from rulefuse.patterns import RuleError, Source, compile_rules, intent_word, load_rules
from rulefuse.patterns.analysis import analyse, graph, samples
from rulefuse.patterns.syntax.merge import merge_rules
from rulefuse.text import tokenize

ODD_NAMES = [
    "faq/hours",
    "buses.Buy",
    "Book a room",
    'say "hi"',
    "a\\b",
    "null",
    "x.",
    "“q”",
    "@a",
    "取消/b",
    "a|b",
]


def compiled(text, previous=None):
    return compile_rules(Source().replace(text), {}, "en", previous)


def matches(pattern, history):
    return compiled(f"[x]\nafter: {pattern}").follow_ups.invited(history) == {"x"}


@pytest.mark.parametrize(
    ("pattern", "history", "expected"),
    [
        ("cancel_booking | cancel_order .{0,2}", ["greet", "cancel_booking"], True),
        ("cancel_booking | cancel_order .{0,2}", ["cancel_booking", "greet"], False),
        ("cancel_booking | cancel_order .{0,2}", ["cancel_order", None, "greet"], True),
        ("cancel_booking | cancel_order .{0,2}", ["cancel_order", None, "greet", None], False),
        ("greet", ["Greet"], False),
        ("greet", [], False),
        ("^", [], True),
        ("^ $", ["greet"], False),
        ("null{2}", ["greet", None, None], True),
        ("null", ["null"], False),
        ("!greet", [None], True),
        ("!greet", [], False),
        ("“Book a room”", ["Book a room"], True),
        ("@start .?\n@start = buses.Buy | @more\n@more = greet", ["buses.Buy", None], True),
    ],
)
def test_it_matches_up_to_the_end(pattern, history, expected):
    assert matches(pattern, history) == expected


def test_many_rules_agree_with_character_regexes():
    rng = random.Random(0)

    def piece(depth):
        atoms = [("a", "a"), ("b", "b"), (".", "."), ("null", "0"), ("!(a | c)", "[^ac]")]
        if depth:
            (one, first), (other, second) = sequence(depth - 1), sequence(depth - 1)
            atoms.append((f"({one} | {other})", f"({first}|{second})"))
        repeat = rng.choice(["", "", "?", "+", "*", "{0,2}"])
        return tuple(form + repeat for form in rng.choice(atoms))

    def sequence(depth):
        ours, theirs = zip(*(piece(depth) for _ in range(rng.randint(1, 3))), strict=True)
        return " ".join(ours), "".join(theirs)

    pairs = [(start + " " + a, start + b) for start in ["", "^"] * 40 for a, b in [sequence(1)]]
    pairs = [(ours, theirs) for ours, theirs in pairs if theirs[0] == "^" or not re.fullmatch(theirs, "")]
    rules = compiled("".join(f"[{n}]\nafter: {ours}\n" for n, (ours, _) in enumerate(pairs)))
    follow_ups = load_rules(rules.to_bytes(), {}).follow_ups
    for _ in range(200):
        turns = "".join(rng.choices("abcd0", k=rng.randint(0, 6)))
        expected = {str(n) for n, (_, theirs) in enumerate(pairs) if re.search(f"{theirs}$", turns)}
        assert follow_ups.invited([None if turn == "0" else turn for turn in turns]) == expected


@pytest.mark.parametrize(
    ("pattern", "says"),
    [
        ("", "A word is missing"),
        ("greet?", "matches every history"),
        ("greet, bye", "Put | between"),
        ("greet.*", "not a plain name"),
        ("/faq.*/", "takes no /.../"),
        ("(?<a> greet)", "captures nothing"),
        ("@number", "not a definition"),
        ('""', "no intent's name"),
        ("(greet", "never closed"),
    ],
)
def test_mistakes(pattern, says):
    with pytest.raises(RuleError) as raised:
        compiled(f"[x]\nafter: {pattern}")
    [problem] = raised.value.problems
    assert problem.line == 2 and says in problem.message


def test_it_never_reads_a_message_and_is_not_taken_for_a_rule_of_words():
    before = compiled("[x]\ngreet\n")
    rules = compiled("[x]\nafter: greet\ngreet\n[y]\nafter: .\ngreet", before)
    assert [match.rule.line for match in rules.scan(tokenize("greet them")).matches] == [3, 6]
    assert rules.follow_ups.invited(["greet", "them"]) == {"y"}
    assert analyse(rules) == analyse(before)


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_rename_reaches_the_lines_and_their_definitions(name):
    source = Source().replace("@d = old | older\n@w = old\n[x]\n  After:  old (@d)\nold @w\n")
    renamed = source.renamed({"old": name})
    word = intent_word(name)
    assert renamed.text == f"@d = {word} | older\n@w = old\n[x]\n  After:  {word} (@d)\nold @w\n"
    assert [rule.id for rule in renamed.rules()] == [1, 2]
    assert compile_rules(renamed, {}, "en").follow_ups.invited([name, name]) == {"x"}
    assert renamed.renamed({name: "old"}).text == source.text


def test_a_merge_carries_a_rename_into_the_other_sides_lines():
    base = "[old]\ncancel\nstop\n"
    merged = merge_rules(base, base + "[yes]\nafter: old\n", base.replace("old", "new"))
    assert (merged.text, merged.conflicts) == ("[new]\ncancel\nstop\n[yes]\nafter: new\n", [])


def test_samples_and_drawings_name_intents():
    rules = compiled('[x]\nafter: "Book a room" null')
    assert samples(rules, 0, 3) == ['"Book a room" null']
    assert {'"Book a room"', "null"} <= {edge.label for edge in graph(rules, 0).edges}
    assert samples(compiled("[x]\nafter: ^"), 0, 3) == [""]
