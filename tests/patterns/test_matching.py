import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
import regex

from rulefuse.data.example import Entry
from rulefuse.errors import InvalidInput
from rulefuse.patterns import is_name, near_misses, quote, sample
from rulefuse.text import tokenize
from tests.support.patterns import compiled, entities, intents, one_rule, problems, scan, word_list


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("किताब", "मुझे किताब चाहिए", "किताबें"),
        ("🎉", "yes🎉", "🎂"),
        ("we're closed", "We’re closed", "were closed"),
        ("art", "modern ART!", "restart now"),
        ("one-way", "one way", "oneway"),
        ("hello, world!", "Hello world", "hello big world"),
        ("(hi | hello), you", "hi you", "you"),
        ('"c++"', "I like C++", "I like c"),
        ("“c++”\u00a0book", "c++ book", "c book"),
        ("f#", "F# please", "f please"),
        ("open 24/7", "open 24/7", "open 24 7"),
        ("version 3.5", "version 3.5.", "version 3 5"),
        ("jo@example.com", "mail JO@example.com", "jo example com"),
        ('@number "+" @number', "8 + 5", "8 - 5"),
        ('@number "-" @number', "1,000 - 3.5", "8 + 5"),
        ("^@number$", "٣", "10:30"),
        ("set to @number", "set to -5", "set to - max"),
        ("is !not good", "is very good", "is not good"),
        ("^ !(no | not) .* $", "yes no", "not now"),
        ("(^ | please) stop", "stop it", "do stop"),
        ("我想去(北京|成都)", "我想去成都玩", "我想去上海"),
        ("/FARES?/", "Fares", "fared"),
        (r"/^\bfares?\b$/", "fare", "farest"),
        ("/(?i)colou?r/", "COLOR", "colr"),
        (r"/\w+/ $", "किताब", "🎉"),
        (r"/\d{3}/", "१२३", "1234"),
        (r"/[^\W\d]+/", "żółć", "42"),
        ("/straße/", "STRASSE", "strase"),
        ("/[a-zäöüß]+e/", "Straße", "café"),
        ("/[A-Z]{2}[0-9]+/", "ba249", "b249"),
        ("/don’t/", "don't", "dont"),
        (r"/\S+@\S+/", "to jo@example.com", "to jo"),
        (r"/https?:\/\/.+/", "https://example.com/a", "https"),
        (r"/\p{Cyrillic}+/", "Привет", "privet"),
        ("/[😀-🙏]/", "ok 😊", "ok"),
        (r"/[\w-.]+@\w+\.com/", "a.b-c@example.com", "a.b example.com"),
        ("/❤️|👍🏽/", "❤️", "👎"),
        ("/می\u200c.+/", "می\u200cخواهم", "خواهم"),
        ("/[０-９]+/", "１２３", "ａｂ"),
        (r"/[\x{80}-\x{10ffff}]+/", "é", "s k"),
        ("/[0-9À-ſ]+/", "É5", "s"),
        ("@number%", "50%", "50"),
        ("ที่(นี่)?", "ที่นี่", "นี่"),
        (r"ab-/\d+/", "AB-12", "ab"),
    ],
)
def test_a_pattern_matches_whole_words(pattern, matching, other):
    rules = one_rule(pattern)
    assert intents(rules, matching) == ["x"]
    assert intents(rules, other) == []


@pytest.mark.parametrize("pattern", ["Irmak", "/Irmak.*/", "/[IE]rmak/", "/[A-Z]{5}/", "@rivers"])
def test_case_follows_the_projects_language(pattern):
    assert intents(one_rule(pattern, "tr", rivers=["IRMAK"]), "ırmak nerede")


def test_slashes_match_the_words_that_a_full_regex_engine_does():
    rng = random.Random(0)
    parts = ["a", "B", "é", "1", r"\w", r"\d", ".", "[ab]", "[^a]", r"[\d_é]", r"\D", "(a|b1)", "(?:é|)"]
    words = ["".join(rng.choices("abé1٣ж", k=rng.randint(1, 4))) for _ in range(150)]
    for _ in range(150):
        source = "".join(rng.choice(parts) + rng.choice(["", "", "?", "+", "*?", "{2}"]) for _ in range(3))
        rules = one_rule(f"/{source}/")
        for word in words:
            assert bool(intents(rules, word)) == bool(regex.fullmatch(source, word, regex.I)), (source, word)


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("teach me (?<e> @names)", "teach me f#", [("f#", 9, 11)]),
        ("teach me (?<e> @names)", "teach me f", []),
        ("(?<e> @names)", "我想去成都玩", [("成都", 3, 5)]),
        ("想去@names (?<e> .)", "我想去成都玩", [("玩", 5, 6)]),
        ("(?<e> @names)", "one LATTE", [("latte", 4, 9)]),
        ("(?<e> @names)", "NYC or latte", [("New York", 0, 3), ("latte", 7, 12)]),
        ("(?<e> @names)", "new york city hall", [("York City Hall", 4, 18)]),
        ("(?<e> @names please)", "NYC please", [("NYC please", 0, 10)]),
        ("new (?<e> york)", "New York", [("York", 4, 8)]),
        ("open (?<e> .+)", "open Grandma’s recipes?", [("Grandma’s recipes", 5, 22)]),
        ("brew (some)? (?<e> .+)", "brew some oolong", [("oolong", 10, 16)]),
        ("fan speed (?<e> @number)", "fan speed 0", [("0", 10, 11)]),
        ('to (?<e> ("-")? @number)', "to -5", [("-5", 3, 5)]),
        ("(?<e> monday | thursday)", "move monday to thursday", [("monday", 5, 11), ("thursday", 15, 23)]),
        ("with (?<e> .) (and (?<e> .))*", "with a and b and c", [("a", 5, 6), ("b", 11, 12), ("c", 17, 18)]),
        ("(?<e> salt lake | salt lake city)", "salt lake city", [("salt lake city", 0, 14)]),
        ("go (?<e> (home)?)", "go", []),
    ],
)
def test_captures_are_cut_from_the_message_or_take_a_lists_value(pattern, text, expected):
    names = ["f#", "c++", "成都", "latte", Entry("New York", ("nyc",)), "York City Hall"]
    assert [found[1:] for found in entities(one_rule(pattern, names=names), text)] == expected


def test_entities_come_once_from_entity_rules_and_the_winning_intent():
    rules = compiled(
        "entity: (?<city> @city)\n[go]\nto (?<city> .)\nhint: (?<verb> fly)\nveto: (?<never> to)\n"
        "[other]\n(?<unused> fly)",
        city=["Rome"],
    )
    assert entities(rules, "fly to ROME", "go") == [("verb", "fly", 0, 3), ("city", "Rome", 7, 11)]
    assert entities(rules, "fly to ROME", None) == [("city", "Rome", 7, 11)]
    assert rules.intents == {"go", "other"}


def test_a_match_has_its_span_and_counts_its_literal_words():
    rules = compiled("@ask = what is | show\n[a]\n^ @ask .{0,5} (airfare | /fares?/)\n[b]\nto !rome")
    first, second = scan(rules, "what is the fare to Denver").matches
    assert (first.index, first.first, first.last, first.literals) == (0, 0, 4, 3)
    assert (second.index, second.first, second.last, second.literals) == (1, 4, 6, 1)


@pytest.mark.parametrize("text", ["", "   ", "???"])
def test_a_message_without_words_matches_nothing(text):
    assert intents(one_rule("."), text) == intents(compiled(""), text) == []


def test_a_definition_comes_before_a_list_and_a_list_before_the_built_in():
    rules = compiled("[x]\n@number @thing\n@thing = @later\n@later = cats", number=["two"], thing=["dogs"])
    assert [bool(intents(rules, text)) for text in ("two cats", "2 cats", "two dogs")] == [True, False, False]


def test_a_value_keeps_its_own_words_when_another_entry_has_them_as_a_synonym():
    rules = one_rule("(?<e> @names)", names=[Entry("Tea", ("chai",)), Entry("Chai")])
    assert entities(rules, "chai") == [("e", "Chai", 0, 4)]


@pytest.mark.parametrize(
    ("entry", "reason"), [("???", "Entry 2.*no word"), ("a " * 101, "101 words"), ("a\ud800", "surrogate")]
)
def test_an_entry_that_cannot_match_is_refused(entry, reason):
    with pytest.raises(InvalidInput, match=reason):
        word_list("fine", entry)


def test_quoted_text_matches_exactly_its_words():
    rng = random.Random(0)
    pieces = [*"ab1 .|()[]{}^$!?*+/@#=:\\\"“'-\n\0\ud800é成🎉", "hint: ", "www.x.co"]
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        if tokenize(text):
            assert intents(one_rule(f"^ {quote(text)} $"), text), text


@pytest.mark.parametrize("name", ["city", "größe", "शहर", "城市", "from-city", "a_1", "2nd"])
def test_a_name_may_be_of_any_script(name):
    assert is_name(name)
    rules = one_rule(f"(?<{name}> @{name})", **{name: ["Rome"]})
    assert entities(rules, "rome") == [(name, "Rome", 0, 4)]


@pytest.mark.parametrize("name", ["", "a b", "-a", "a-", "a.b", "a\n"])
def test_other_text_is_no_name(name):
    assert not is_name(name)


def test_a_name_is_found_in_either_unicode_form():
    assert not problems(unicodedata.normalize("NFD", "[x]\n@café"), café=["latte"])


def test_samples_use_list_entries_regexes_and_fillers():
    rules = one_rule(r"^ to @city . /\d+x/ !no $", city=["New York"])
    words = sample(rules, 0, random.Random(0), ["no", "now"])
    assert regex.fullmatch(r"to new york now? \d+x now", " ".join(words))
    assert sample(one_rule("to @city", city=[]), 0, random.Random(0), []) is None


def test_near_misses_say_how_far_a_rule_got_and_what_it_wanted():
    rules = compiled(
        "[a]\nbook .{0,2} hotel\n[b]\nbook a .{0,2} (/trains?/ | @city)\n[c]\n^ please book $\n"
        "[d]\nweather\nflight\nveto: book nothing",
        city=["Rome"],
    )
    misses = near_misses(rules, scan(rules, "please book a flight"), 5)
    assert [(m.rule.intent, m.first, m.last, set(m.expected)) for m in misses] == [
        ("c", 0, 2, {"$"}),
        ("b", 1, 3, {"train", "trains", "@city"}),
        ("a", 1, 2, {"hotel"}),
    ]
    assert near_misses(rules, scan(rules, "please book a flight"), 1) == misses[:1]
    assert near_misses(compiled(""), scan(compiled(""), "hello"), 5) == []


def test_threads_that_share_a_rule_set_get_the_answers_of_one():
    text = "[x]\n" + "\n".join(rf"w{n} .{{0,9}} (?<e> /v\d+/ | @names) .* w{n + 1}" for n in range(8))
    rng = random.Random(0)
    words = [*(f"w{n}" for n in range(9)), "rome", "v1", "v22"]
    messages = [" ".join(rng.choices(words, k=30)) for _ in range(400)]
    alone, shared = compiled(text, names=["Rome"]), compiled(text, names=["Rome"])
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda message: entities(shared, message), messages))
    assert together == [entities(alone, message) for message in messages]


def test_a_set_admits_the_ascii_characters_that_it_does_in_a_full_regex_engine():
    rng = random.Random(0)
    members = [r"\w", r"\d", r"\W", "a-c", "R-Z", "0-5", "é", "à-ÿ", r"\p{Greek}", r"\w-.", r"\d-x", "k"]
    for _ in range(40):
        source = f"[{rng.choice(['', '^'])}{''.join(rng.sample(members, 2))}]+|zz"
        rules = one_rule(f"/{source}/")
        for word in "abiksxy059":
            assert bool(intents(rules, word)) == bool(regex.fullmatch(source, word, regex.I)), (source, word)


def test_a_digit_class_admits_no_letter_whatever_folds_to_it():
    rules = one_rule(r"^ /\d+/ $")
    assert [text for text in ("5", "٥", "s", "k", "5k") if intents(rules, text)] == ["5", "٥"]
