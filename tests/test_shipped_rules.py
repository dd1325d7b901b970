import pytest

from rulefuse.formats.folder import from_files
from rulefuse.inference.pipeline import Classifier
from rulefuse.patterns import Source, WordList, compile_rules
from rulefuse.shipped import shipped
from rulefuse.text.tokenizer import tokenize

STARTER = (shipped("rules") / "starter.rules").read_text(encoding="utf-8")
DEMO = from_files({path.name: path.read_bytes() for path in (shipped("rules") / "demo").glob("*.*")})


def classifier(text, lists):
    built = {name: WordList.build(entries, "en") for name, entries in lists.items()}
    return Classifier(compile_rules(Source().replace(text), built, "en"), None, frozenset())


@pytest.fixture(scope="module")
def starter():
    return classifier(STARTER, {})


@pytest.fixture(scope="module")
def demo():
    return classifier(DEMO.rules, DEMO.lists)


def intents(rules, text, mode):
    return {match.rule.intent for match in rules.scan(tokenize(text)).matches if match.rule.mode == mode}


@pytest.mark.parametrize(
    ("intent", "texts"),
    [
        ("greet", ["Hi!", "heyyy", "Hello there", "good morning, how are you?", "👋"]),
        ("affirm", ["yes", "Yes, please.", "ok sure", "that’s right", "of course", "yes thanks", "👍🏽"]),
        ("deny", ["no", "No, thanks", "nope", "of course not", "not really", "no I don't"]),
        (
            "human",
            ["agent", "Can I talk to a real person?", "I need a human, please", "put me through to someone"],
        ),
        ("human", ["I don't want a bot, I want a human", "no, let me speak to an agent about my bill"]),
        ("human", ["why can't I talk to a human", "it's not working so connect me to customer service"]),
    ],
)
def test_the_starter_rules_answer_what_they_are_for(starter, intent, texts):
    assert [answer.intent for answer in starter.classify(texts)] == [intent] * len(texts)


@pytest.mark.parametrize(
    "text",
    [
        "hi, I lost my card",
        "good morning flights to Oslo",
        "no problem",
        "no idea",
        "no, the other card",
        "yes but no",
        "yes no",
        "not sure",
        "ok thanks",
        "is that correct",
        "I don't need a human",
        "I do not want to talk to an agent",
        "no need to speak to someone",
        "please don't transfer me to an operator",
        "I'd rather not talk to a human",
        "are you a human?",
        "I need human resources",
        "let me talk to human resources",
        "I spoke to an agent yesterday",
        "send money to a person",
    ],
)
def test_the_starter_rules_leave_other_messages_alone(starter, text):
    assert starter.classify([text])[0].intent is None


def test_the_starter_rules_can_be_pasted_into_another_bot():
    both = classifier(f"{DEMO.rules}\n{STARTER}", DEMO.lists)
    assert [answer.intent for answer in both.classify(["howdy", "hi, I want a refund"])] == [
        "greet",
        "refund",
    ]


def test_the_demo_is_read_whole_and_every_intent_has_rules_examples_and_tests(demo):
    assert DEMO.skipped == []
    assert len(demo.rules.intents) == 16
    assert DEMO.responses.keys() == demo.rules.intents
    for test in (False, True):
        assert {e.intent for e in DEMO.examples if e.test == test} == demo.rules.intents | {None}


def test_no_demo_rule_contradicts_an_example(demo):
    for example in DEMO.examples:
        vetoed = intents(demo.rules, example.text, "veto")
        assert intents(demo.rules, example.text, "decide") - vetoed <= {example.intent}, example.text
        assert example.intent not in vetoed, example.text


@pytest.mark.parametrize(
    ("text", "intent", "entities"),
    [
        ("where is the nearest station to Central Park", "find_station", {"place": "Central Park"}),
        ("closest dock to me", "find_station", {}),
        ("unlock e-bike 4821", "unlock_bike", {"bike_type": "electric", "bike_number": "4821"}),
        ("book a cargo bike for Friday at 5pm", "book_bike", {"bike_type": "cargo", "when": "Friday at 5pm"}),
        ("the chain is broken", "report_damage", {"part": "chain"}),
        ("I left my helmet behind", "lost_item", {"item": "helmet"}),
    ],
)
def test_demo_rules_decide_and_capture(demo, text, intent, entities):
    [answer] = demo.classify([text])
    assert (answer.intent, answer.source) == (intent, "rule")
    assert {entity.name: entity.value for entity in answer.entities} == entities


@pytest.mark.parametrize(
    "text",
    [
        "don't cancel my membership",
        "I don't want a refund",
        "I wasn't charged twice",
        "don't unlock my bike",
        "I don't want to talk to a human",
    ],
)
def test_no_demo_rule_decides_a_negated_request(demo, text):
    assert demo.classify([text])[0].reason == "negated"


@pytest.mark.parametrize("text", ["what is your refund policy", "thanks for the refund"])
def test_no_demo_rule_decides_by_a_lone_word(demo, text):
    assert not intents(demo.rules, text, "decide")
