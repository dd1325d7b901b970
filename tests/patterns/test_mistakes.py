import random

import pytest

from rulefuse import limits
from rulefuse.entities.merge import captured
from rulefuse.patterns import RuleError, RuleSet, bounds, near_misses, sample
from tests.support.patterns import compiled, intents, one_rule, problems, scan


@pytest.mark.parametrize(
    ("pattern", "column", "advice"),
    [
        ("show flights?", 13, "(flights)? to repeat it or make it optional, /flights?/"),
        ("fly to @city?", 13, "(@city)?"),
        ('"c++"+', 6, '("c++")+'),
        ("is !not* good", 8, "(!not)*"),
        ("show * flights", 6, ".*"),
        ("thanks.", 7, "write thanks,"),
        ("(thanks).", 9, "put spaces around it"),
        ("wait ..", 7, "put spaces around it"),
        (r"code /ab-\d+/", 6, "No single word"),
        ("/new york/", 1, "No single word"),
        (r"/\$\d+/", 1, "No single word"),
        ("/boston|new york/", 1, '"new york"'),
        ("to@city", 3, "space before"),
        ("l'@city", 3, "stuck"),
        ("कमरा(ओं)?", 5, "stuck"),
        ("(a)-(b)", 4, "stuck"),
        ("@number:@number", 8, "one word"),
        ("（你好｜您好）", 4, "Write |."),
        ("［greet］", 1, "Write [."),
        ("- hello", 1, "bullet"),
        ("/成都/", 1, "No single word"),
        ("/a(/", 1, "missing )"),
        ("/(?=a)b/", 1, "RE2"),
        ("/(?-i)US/", 1, "any case"),
        ("/a$b/", 1, "no place"),
        ("!not happy", 1, "veto:"),
        ("(so)? !(no | not) happy", 1, "veto:"),
        ("is !(not good)", 4, "single words"),
        ("hello ! there", 7, "straight before"),
        ("(please)?", 1, "empty message"),
        ("^ .* $", 1, "empty message"),
        ("a | | b", 5, "(some words)?"),
        ("hint:", 6, "word is missing"),
        ("hnit: cheap", 1, "is not a kind of rule"),
        ("ask = show | list", 5, "@name = words"),
        ("hello # a greeting", 7, "line of its own"),
        ("costs $5", 7, '"$"'),
        ("a ^ b", 3, '"^"'),
        ("a (^ b)", 1, "No message can match"),
        ("(re)book", 5, "/(re)?book/"),
        ("(a b", 1, "never closed"),
        ("a b)", 4, "closes nothing"),
        ('say "hi', 5, "never closed"),
        ('say "?"', 5, "holds no word"),
        ("to @cty", 4, "Did you mean @city?"),
        ("entity: @city", 9, "(?<city> @city)"),
        ("(a){3,2}", 4, "allows nothing"),
        ("(a)+?", 5, "greedy"),
        ("a\0b", 2, "U+0000"),
        ("a \ud800", 3, "U+D800"),
    ],
)
def test_a_mistake_is_reported_where_it_is_with_its_remedy(pattern, column, advice):
    [problem] = problems(f"[x]\n{pattern}", city=["Rome"])
    assert (problem.line, problem.column) == (2, column)
    assert advice in problem.message


def test_every_mistake_of_a_file_is_reported_at_once():
    with pytest.raises(RuleError) as raised:
        compiled("stray\n@a = b?\n@a = c\n[]\n[x]\n  hint: fine? thanks.\n@a fine\n@none")
    places = [(error["line"], error["column"]) for error in raised.value.details["errors"]]
    assert places == [(1, 1), (2, 7), (3, 1), (4, 1), (6, 13), (6, 21), (8, 1)]
    assert "Line 1, column 1" in raised.value.message
    assert "6 more" in raised.value.message


@pytest.mark.parametrize(
    ("pasted", "message"),
    [
        (r"\bshow\s+flights?\b", "show flights"),
        ("(?i)(?:hi|hello) there", "hello there"),
        ("order [0-9]+", "order 66"),
        ("[Hh]ello [Ww]orl[d]", "hello world"),
        ("[0-9]", "7"),
        ("book.*flight", "book a flight"),
        ("(book|get).*(flight|seat)", "get a seat"),
        ("colou?r", "colour"),
        ("fl(y|ight)", "flight"),
        (r"to (?P<place>\w+)", "to rome"),
    ],
)
def test_a_pasted_character_regex_is_refused_with_its_conversion(pasted, message):
    [only] = problems(f"[x]\n{pasted}")
    assert only.message.endswith(f"As a word pattern it is: {only.pattern}")
    assert intents(one_rule(only.pattern), message)


def test_a_pasted_regex_that_has_no_conversion_says_why():
    assert "cannot be converted" in problems("[x]\n" + r"(\w+) \1")[0].message


WIDE = "@a = " + "|".join(f"w{n}" for n in range(6000)) + "\n"
DOUBLING = "@d0 = a b\n" + "".join(f"@d{n + 1} = @d{n} @d{n}\n" for n in range(60))
TOO_MUCH = {
    "states": ("a .{40} b", ".{0,40}"),
    "recursion": ("@a = x @b\n@b = y | @a\n@a", "recursive"),
    "self-reference": ("@a = x (@a)?", "recursive"),
    "brackets": ("(" * 10_000 + "a" + ")" * 10_000, "Flatten"),
    "nested definitions": ("".join(f"@d{n} = (@d{n + 1})+\n" for n in range(3000)) + "@d3000 = a", "Flatten"),
    "doubling definitions": (DOUBLING + "@d60", "word list"),
    "copied definitions": (WIDE + "".join(f"@b{n} = @a | x\n" for n in range(900)), "in all"),
    "copies in a line": (WIDE + "(@a | x) " * 20_000, "20,000 parts"),
    "count": ("(a){101}", "up to 100"),
    "nested counts": ("(((a){100}){100}){100}", "smaller repeats"),
    "regexes": (" ".join(f"/{n}.*/" for n in range(bounds.REGEXES + 1)), "Join some"),
    "regex size": (r"/\w{500}/", "smaller count"),
    "regex brackets": ("/" + "(" * 300 + "a" + ")" * 300 + "/", "Flatten"),
    "unclosed regex": ("/" + "\\/" * 90_000, "never closed"),
    "line": ("a " * bounds.LINE_CHARS, "word list"),
    "file": ("#" * bounds.FILE_CHARS, "characters"),
    "rules": ("a\n" * (limits.RULES + 1), "20,000 rules"),
    "explosive rules": ("".join(f"a{n} .{{40}} b\n" for n in range(200)), "too much work"),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_what_is_past_a_limit_is_refused_with_what_to_change(case):
    text, advice = TOO_MUCH[case]
    assert any(advice in problem.message for problem in problems(f"[x]\n{text}"))


@pytest.mark.parametrize(
    ("pattern", "states"),
    [("a .{0,10} b .{0,10} c", 134), ("^ .{0,30} x", 33), ("a .{0,100} b", 103), ("a .{20,} b", 23)],
)
def test_everyday_gaps_make_small_automata(pattern, states):
    assert one_rule(pattern).state_count == states


def test_a_definition_may_have_thousands_of_phrases():
    rules = compiled("@big = " + " | ".join(f"w{n} x{n}" for n in range(2000)) + "\n[x]\nfrom @big to @big")
    assert intents(rules, "go from w5 x5 to w1999 x1999")
    assert not intents(rules, "go from w5 x6 to w1999 x1999")


@pytest.mark.parametrize(
    ("joint", "count", "message"), [(" | ", 10, "get w9 x"), (" ", 7, "get w0 w1 x w2 w3 w4 x w5 w6")]
)
def test_a_rule_may_use_many_word_lists(joint, count, message):
    lists = {f"l{n}": [f"w{n}", f"w{n} x"] for n in range(count)}
    rules = one_rule(f"get ({joint.join(f'@{name}' for name in lists)})", **lists)
    assert intents(rules, message)
    assert not intents(rules, message.replace("get", "get x"))


def test_a_lists_size_does_not_grow_an_automaton():
    few, many = (one_rule("to @city", city=[f"city {n}" for n in range(size)]) for size in (1, 5000))
    assert few.to_bytes() == many.to_bytes()


PIECES = [
    *"ab1  \t\n()[]{}|.?*+^$!@/\\\"“#=:,-'<>\0\ud800\u0301\u2028\ufeffßİ成🎉",
    *["(?<n> ", "(?", "{2}", "{0,3}", "{,}", "{1,", "@city", "@number", "@d", "\n@d = ", "hint:", "entity: "],
    *[r"\w", r"\d", r"\b", r"\pL", r"\x{d800}", r"\x41", r"\Q", r"\12", "[^", "[:alpha:]", "(?i)", "(?:"],
]
VALID = [
    '^ (?<n> a | b c){1,2} !(a | "+") @city $',
    r"/(a|[b-d]\w)+\d{1,2}/ .* /fares?/",
    "@d = a | (b)+\n@d @number",
]


def fuzzed(rng):
    if rng.random() < 0.3:
        return "/" + "".join(rng.choices(PIECES, k=rng.randint(1, 6))) + "/"
    pieces = list(rng.choice(VALID)) if rng.random() < 0.6 else rng.choices(PIECES, k=rng.randint(1, 8))
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(pieces) + 1)
        pieces[at : at + rng.randint(0, 2)] = rng.choices(PIECES, k=rng.randint(0, 2))
    return "".join(pieces)


def assert_compiles_or_is_explained(pattern):
    text = f"[x]\n{pattern}"
    try:
        rules = compiled(text, city=["New York"])
    except RuleError as error:
        for problem in error.problems:
            assert 1 <= problem.column <= len(text.split("\n")[problem.line - 1]) + 1
            assert problem.message.encode()
        return
    rules = RuleSet.from_bytes(rules.to_bytes(), rules.lists)
    for index in range(len(rules.rules)):
        message = " ".join(sample(rules, index, random.Random(0), ["é", "7"]) or ["é"])
        captured(message, found := scan(rules, message), "x")
        near_misses(rules, found, 3)


def test_any_text_compiles_or_is_refused_with_a_place():
    rng = random.Random(0)
    for _ in range(1500):
        assert_compiles_or_is_explained(fuzzed(rng))


def test_an_overlong_set_of_escapes_is_refused_without_backtracking():
    assert problems("[x]\n/[" + r"\x{61}" * 400 + "]/")
