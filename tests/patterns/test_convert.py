import random
import re

import pytest

from rulefuse.entities.merge import captured
from rulefuse.errors import InvalidInput
from rulefuse.patterns import Source, compile_rules
from rulefuse.patterns.convert import MAX_REGEX_CHARS, convert_regex
from rulefuse.text.tokenizer import tokenize


def compiled(pattern):
    return compile_rules(Source().add("intent", pattern, "decide")[0], {}, "en")


def matches(rules, text):
    return bool(rules.scan(tokenize(text)).matches)


def entities(pattern, text):
    rules = compiled(pattern)
    return [(e.name, e.value) for e in captured(text, rules.scan(tokenize(text)), "intent")]


@pytest.mark.parametrize(
    ("regex", "pattern"),
    [
        (r"\bbook a table\b", "book a table"),
        (r"(?i)\b(cancel|change)\s+(my\s+)?orders?\b", "(cancel | change) (my)? (order | orders)"),
        (r"^(?i)help$", "^ help $"),
        (r"( |^)hi( |$)", "hi"),
        (r"(^|\W)hi(\W|$)", "hi"),
        (r"(?<!\w)hi(?=\s|$)", "hi"),
        (r"\b[Hh]i(\s|[.!?]|$)", "hi"),
        (r"^(hi|hey)[!.,]?( there)?\W*$", "^ (hi | hey) (there)? $"),
        (r"\bshow (\w+ ){0,3}trains\b", "show .{0,3} trains"),
        (r"\bshow(?:\s+\w+){0,3}?\s+trains\b", "show .{0,3} trains"),
        (r"\bshow\W+(\w+\W+){1,4}trains\b", "show .{1,4} trains"),
        (r"\bshow (\w+\s*){1,3} trains\b", "show .{1,3} trains"),
        (r"\bshow [^ ]+ trains\b", "show . trains"),
        (r"\bshow\b.*\btrains\b", "show .* trains"),
        (r"\bshow .* trains\b", "show .+ trains"),
        (r"\bshow\b.{0,30}\btrains\b", "show .{0,6} trains"),
        (r"\bshow [^.]{1,30} trains\b", "show .{1,6} trains"),
        (r"^.*\brefund\b.*$", "refund"),
        (r"\bx( a)?( b)?( c)? y\b", "x (a)? (b)? (c)? y"),
        (r"\bcolou?r\b", "color | colour"),
        (r"\bwhat('s| is) up\b", "(what's | what is) up"),
        (r"\bcheck[- ]?in\b", "check in | checkin"),
        (r"\bst\. ives\b", "st ives"),
        (r"\bhow are you\?", "how are you"),
        (r"\bc\+\+", 'c "+" "+"'),
        (r"\b\d+ - \d+\b", r'/\d+/ "-" /\d+/'),
        (r"\bfrom (?P<origin>\w+) to (?<goal>.+)$", "from (?<origin> .) to (?<goal> .+) $"),
        (r"\bcall (?P<who>.*)", "call (?<who> .+) $"),
        (r"我想.{0,5}票", "我 想 .{0,5} 票"),
    ],
)
def test_the_usual_idioms_become_the_pattern_that_an_author_would_write(regex, pattern):
    assert convert_regex(regex) == pattern


def test_an_open_edge_matches_inside_a_word_unless_whole_words_are_asked_for():
    assert convert_regex("trains?") == "/.*train.*/"
    assert convert_regex(r"\btrain") == "/train.*/"
    assert convert_regex("trains?", whole_words=True) == "train | trains"


@pytest.mark.parametrize(
    ("regex", "yes", "no"),
    [
        (r"book.*cheap.*train.*today", ["rebook cheaper trains today"], ["book a train today"]),
        (r"a cab|my bus|by car|to fly|on foot|ferr", ["take my buses", "carferry"], ["army bus"]),
        (r"^hi\b|\bbye$", ["Hi, you", "ok bye!"], ["say hi", "bye now"]),
        (r"(^|\bplease )stop\b", ["stop it", "oh please stop"], ["do not stop"]),
        (r"\bstop( now\b|$)", ["stop now please", "do stop"], ["stop it"]),
        (r"pass.*word", ["my password", "pass me the sword"], ["word pass"]),
        (r"(book|hire).*(car|van).*today", ["booking a caravan for today"], ["today book a car"]),
        (r"\bdon'?t\b", ["I don’t", "dont"], ["don"]),
        (r"\blog.?in\b", ["login", "log-in", "log in"], ["log me in"]),
        (r"\borgani[sz](e|ed|ing|ation)\b", ["Organised"], ["organic"]),
        (r"\bstraße\b", ["Straße", "STRASSE"], ["strafe"]),
        (r"\b(भाड़ा|किताब)\b", ["मुझे किताब चाहिए"], ["किताबें"]),
        (r"\bto [a-z ]+ by\b", ["to new york by bus"], ["to gate 5 by bus", "to by"]),
    ],
)
def test_the_pattern_matches_what_the_regex_meant(regex, yes, no):
    rules = compiled(convert_regex(regex))
    assert [text for text in yes + no if matches(rules, text)] == yes


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("members", ["[b", "b||c", "b&&c", "b~~c", "b+--"])
def test_a_class_that_python_would_warn_about_is_read_as_characters(members):
    assert matches(compiled(convert_regex(rf"\ba[{members}]c now\b")), "abc now")


def test_named_groups_capture_entities():
    pattern = convert_regex(r"(?P<size>\d+)\s*(people|guests) at (?P<place>[\w ]+)")
    assert entities(pattern, "for 12 guests at The Mill") == [("size", "12"), ("place", "The Mill")]


@pytest.mark.parametrize(
    ("regex", "found", "missed"),
    [
        (r"\d{5}", ["90210"], ["902100", "a90210"]),
        (r"[A-Z]{2}\d{6}", ["AB123456"], ["ABC123456"]),
        (r"ORD-\d+", ["ORD-17"], ["WORD-17", "ORD-x"]),
        (r"\d{5}(-\d{4})?", ["90210-1234", "90210"], ["9021"]),
        (r"[\w.+-]+@[\w-]+\.[\w.-]+", ["a.b+c@mail.example.org"], ["a @ b"]),
        (r"[^@]+@[^@]+\.[^@]+", ["ann@example.org"], ["ann"]),
        (r"https?://\S+", ["https://example.org/a?b=1"], ["https"]),
        (r"\(?\d{3}\)?[-.\s]?\d{3}[-.\s]?\d{4}", ["555-010-0199", "555.010.0199", "5550100199"], ["555-010"]),
        (r"(\+\d{1,2}\s?)?\d{3} \d{4}", ["+44 010 0199", "010 0199"], ["+44 010"]),
        (r"\+?\d[\d\s-]+\d", ["+44 20 7946-0000"], ["7"]),
        (r"(\d{4}[- ]?){4}", ["1111 2222-33334444"], ["1111 2222"]),
        (r"(\+\d{1,2}\s?)?\(?\d{3}\)?[\s.-]?\d{3}[\s.-]?\d{4}", ["+1 555-010-0199", "5550100199"], ["555"]),
        (r"1?\.?\s?\d{3}", ["1 555", "555"], ["55"]),
        (r"\d+[.,]?\d*", ["3.5", "3,5", "7"], ["3a"]),
        (r"-?\d+(\.\d+)?", ["-3.5", "7"], ["3a"]),
        (r"[$€]\d{1,3}(,\d{3})*", ["€1,000,000", "$5"], ["5"]),
        (r"\d{1,2}/\d{1,2}/\d{4}", ["1/12/2030"], ["1 12 2030"]),
        (r"\d{1,2}:\d{2}\s?(am|pm)?", ["9:30 pm", "9:30am", "21:30"], ["9 30"]),
        (r"[\u4e00-\u9fa5]{2,4}", ["成都"], ["成"]),
    ],
)
def test_entity_regexes_capture_exactly_the_entity(regex, found, missed):
    rules = compiled(f"(?<it> {convert_regex(regex, whole_words=True)})")
    for text in found + missed:
        message = f"it is {text} thanks"
        values = [entity.value for entity in captured(message, rules.scan(tokenize(message)), "intent")]
        assert values == ([text] if text in found else [])


@pytest.mark.parametrize(
    ("regex", "reason"),
    [
        (r"(unclosed", "not a regex"),
        (r"a{99999999999999999999}", "not a regex"),
        (r"\b(\w+) \1\b", "back-reference"),
        (r"^(?!.*cancel).*order", "veto"),
        (r"\Bing", r"\\B"),
        (r"(?>a|ab)c", "atomic"),
        (r"[[:alpha:]]+", "POSIX"),
        (r"/hello/i", "slashes"),
        (r"\bbook.{10,20}table", "counts characters"),
        (r"[\d -]{7,15}", "counts characters"),
        (r"(订|book).{0,10}票", "counts characters"),
        (r"\w+\?", "punctuation"),
        (r"\bhelp\b|\?$", "punctuation"),
        (r"\bno\.", "punctuation"),
        (r"\b[A-Z]{3}\b", "ignore case"),
        (r"(?P<thing>bike)s?", "part of a word"),
        (r"two  spaces", "no message"),
        (r"", "every message"),
        (r"^.+$", "every message"),
        (r"(please)?", "every message"),
        (r"\ba (\w+ ){40}b\b", "does not compile"),
    ],
)
def test_what_cannot_be_converted_is_refused_with_the_reason(regex, reason):
    with pytest.raises(InvalidInput, match=reason):
        convert_regex(regex)


@pytest.mark.parametrize(
    "regex",
    [
        "a" * (MAX_REGEX_CHARS + 1),
        "(" * 4000 + "a" + ")" * 4000,
        "(a " * 150 + ")+" * 150 + "b",
        "a.*" * 200,
        "(ab ?|c)" * 200,
        "x(((a ?){50}b){50}c){50}y",
        "x((a{1000}){1000}){1000}y",
        "a " * 4999,
        "|".join(f"[{chr(0x100 + n)}-\uffff]" for n in range(1500)),
        "\ud800",
    ],
    ids=lambda regex: ascii(regex[:12]),
)
def test_hostile_regexes_are_refused(regex):
    with pytest.raises(InvalidInput):
        convert_regex(regex)


WORDS = ["a", "b", "ab", "ba", "abe", "c", "s", "7", "42"]
PIECES = [
    *WORDS,
    *[" "] * 6,
    *[r"\b"] * 3,
    *[
        r"\s+",
        r"\s*",
        r"\w+",
        r"\w*",
        r"\d+",
        r"[ab]",
        r"[^ ]+",
        r"\w{1,2}",
        "e?",
        ".*",
        ".+",
        "[a-c ]*",
        "c,? ",
    ],
    *["^", "$", "( |^)", "( |$)", r"(\w+ ){0,2}", r"( \w+){1,2}"],
]


def random_regex(rng, depth=2):
    def piece():
        if depth == 0 or rng.random() < 0.75:
            return rng.choice(PIECES)
        group = "|".join(random_regex(rng, depth - 1) for _ in range(rng.randint(1, 2)))
        return f"({group}){rng.choice(['', '', '?', '?', '{2}', '{0,2}', '+', '*'])}"

    return "".join(piece() for _ in range(rng.randint(1, 2 + depth)))


@pytest.mark.parametrize("whole_words", [False, True])
def test_on_plain_words_a_converted_regex_agrees_with_python(whole_words):
    rng = random.Random(1)
    texts = [" ".join(rng.choices(WORDS, k=rng.randint(1, 4))) for _ in range(120)]
    converted = 0
    for _ in range(160):
        regex = random_regex(rng)
        if whole_words:
            regex = f"{rng.choice(WORDS)}{regex}{rng.choice(WORDS)}"
        try:
            rules = compiled(convert_regex(regex, whole_words))
        except InvalidInput:
            continue
        converted += 1
        search = re.compile(rf"\b{regex}\b" if whole_words else regex).search
        assert [text for text in texts if matches(rules, text) != bool(search(text))] == [], regex
    assert converted > 80
