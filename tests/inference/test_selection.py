"""Negations, long messages and several requests, on a small real model."""

from dataclasses import replace

import pytest

from rulefuse import Bot, Example
from rulefuse.clauses.profiles import PROFILES
from rulefuse.data.query import Query
from rulefuse.inference.model.bundle import Manifest
from rulefuse.inference.runtime.engine import Task
from rulefuse.limits import MESSAGE_CHARS

INTENTS = {
    "cancel": "cancel my membership|end my membership|I want to cancel|stop it|I don't want my plan any more",
    "taxi": "call me a taxi|I need a taxi|order a cab to the airport|get me a taxi|taxi to the station",
    "weather": "what is the weather|will it rain|weather forecast|is it sunny today|how cold is it",
    "login": "I can't log in|reset my password|my password is wrong|help me log in|login problem",
    "quiet": "don't disturb me|do not send notifications|I don't want alerts|don't wake me",
    "greet": "hello|hi|good morning|hey there",
    "thanks": "thanks|thank you|many thanks|cheers",
    "deny": "no|nope|no way|not at all",
}
STORY = "My aunt grows pumpkins behind the old barn. Her geese wander along the river bank every spring. "


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    path = tmp_path_factory.mktemp("bot") / "examples.csv"
    rows = [f"{text},{intent}" for intent, texts in INTENTS.items() for text in texts.split("|")]
    path.write_text("\n".join(["text,intent", *rows]))
    return Bot.load(path).train("fast", threads=1)


def with_files(bot, files):
    return Bot(replace(bot.contents, models=[replace(bot.model, files=files)]))


@pytest.mark.parametrize(
    "text",
    [
        "please do not cancel my membership",
        "I don't want to cancel my plan any more",
        "i dnot want to cancel my membership",
        "i dont wnat a taxi",
        "hello, I don't need a taxi, thanks",
        "don't cancel my membership, I like my plan",
        "don't cancel my membership, I want to keep my membership",
        STORY * 9 + "I do not want a taxi.",
    ],
)
def test_a_negated_request_falls_back(bot, text):
    answer = bot.classify(text, multiple=True)
    assert (answer.intent, answer.source, answer.parts) == (None, "fallback", [])
    assert answer.reason == "negated"


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("I cannot reset my password", "login"),
        ("I don't use it, cancel my membership", "cancel"),
        ("i dont want to walk call me a taxi", "taxi"),
        ("I don't want this membership", "cancel"),
        ("I don't need a taxi I want the weather forecast", "weather"),
        ("please don't send alerts", "quiet"),
        ("no thanks", "deny"),
        ("could you cancel my membership?", "cancel"),
        ("how do I cancel my membership", "cancel"),
        ("is it cancelled? If not, cancel my membership", "cancel"),
        ("is it cold today?", "weather"),
        ("hello, good morning, I need a cab, thank you so much", "taxi"),
        ("hello good morning, a cab, ok thank you", "taxi"),
        (STORY * 9 + "Please call me a taxi.", "taxi"),
        (STORY * 9 + "Please call me a taxi. " + STORY * 9, "taxi"),
        ("Please call me a taxi. " + STORY * 2, "taxi"),
        (STORY * 9 + "Thanks.", None),
    ],
)
def test_the_request_is_found_among_the_rest(bot, text, intent):
    assert bot.classify(text).intent == bot.classify(text, top_k=1).intent == intent


@pytest.mark.parametrize(
    "text",
    [
        "did you cancel my membership?",
        "hello, is my membership cancelled",
        "if I cancel my membership, will I be charged?",
        "I cancelled my membership yesterday",
        "can you tell me whether I ordered a taxi",
    ],
)
def test_a_question_about_an_action_falls_back(bot, text):
    answer = bot.classify(text, multiple=True, threshold=0)
    assert (answer.intent, answer.reason, answer.parts) == (None, "question", [])


@pytest.mark.parametrize("text", ["pause my membership", "I'd like to upgrade my plan", "cancel my flight"])
def test_a_request_for_another_action_or_thing_falls_back(bot, text):
    answer = bot.classify(text)
    assert (answer.reason, answer.ranking[0].intent) == ("unfamiliar", "cancel")


def test_a_request_that_is_not_in_the_running_is_not_found(bot):
    assert bot.classify(STORY * 2 + "Please call me a taxi.", intents=["weather"]).intent is None


def test_negating_an_excluded_intent_negates_no_other(bot):
    assert bot.classify("do not cancel my membership", intents=["taxi"]).reason == "excluded"


@pytest.mark.parametrize("words", ["a,", "get a taxi. ", "i dont want a taxi, ", STORY])
def test_the_longest_message_costs_a_bounded_number_of_classifications(bot, words):
    text = (words * MESSAGE_CHARS)[: MESSAGE_CHARS - 20] + ". Reset my password."
    task = Task(bot.classifier.plan(text, Query(multiple=True)))
    asked = 0
    while task.stage:
        asked += len(task.messages) * task.stage.cheap
        task.resume(task.stage.run(task.messages))
    assert 0 < asked < 300
    assert "login" in [part.intent for part in task.result.parts]


def test_a_negated_request_is_refused_at_any_threshold(bot):
    eager = Bot(replace(bot.contents, settings={"threshold": 0}))
    assert eager.classify("I don't need a taxi").reason == "negated"


def test_a_model_without_profiles_still_reads_clauses(bot):
    files = {name: data for name, data in bot.model.files.items() if name not in (PROFILES, "manifest.json")}
    old = with_files(bot, Manifest.read(bot.model.files).seal(files))
    assert old.classify("please do not cancel my membership").reason == "negated"
    assert {old.classify(text).intent for text in ("pause my membership", "did I cancel it")} == {"cancel"}
    assert len(old.classify("call me a taxi and cancel my membership", multiple=True).parts) == 2


def test_one_example_lets_an_intent_take_questions_without_a_training(bot):
    taught = bot.learn([Example("has my membership ended?", "cancel")])
    assert taught.classify("is my membership cancelled?").intent == "cancel"
    assert taught.classify("I cancelled my membership yesterday").reason == "question"


def test_a_learnt_profile_is_stored_and_renamed_with_the_bundle(bot):
    orders = [Example(f"unlock {thing}", "unlock") for thing in ("the door", "my door", "the front door")]
    taught = bot.configure(instant_learning=False).learn(orders).rename("unlock", "open")
    reopened = Bot(taught.contents)
    assert reopened.classify("unlock the door please").intent == "open"
    assert reopened.classify("did I unlock the door?").reason == "question"


def test_a_merged_intent_keeps_its_profile(bot):
    assert bot.rename("quiet", "weather").classify("please don't send alerts").intent == "weather"
    merged = bot.rename("taxi", "cancel")
    assert [merged.classify(text).intent for text in ("book a taxi", "cancel my plan")] == ["cancel"] * 2


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (
            "Hi, call me a taxi and then reset my password",
            {"call me a taxi": "taxi", "reset my password": "login"},
        ),
        ("don't cancel my plan but get me a taxi", {"get me a taxi": "taxi"}),
        ("I need a taxi for Tom and Ann.", {"I need a taxi for Tom and Ann.": "taxi"}),
        ("hello", {"hello": "greet"}),
        ("", {}),
    ],
)
def test_each_request_gets_a_part(bot, text, parts):
    answer = bot.classify(text, multiple=True)
    assert {text[part.start : part.end]: part.intent for part in answer.parts} == parts
    assert replace(answer, parts=None) == bot.classify(text)


def test_rules_alone_give_parts_with_their_own_entities(tmp_path):
    path = tmp_path / "bot.rules"
    path.write_text("[play]\nplay (?<genre> jazz | rock and roll)\n[pay]\npay (?<amount> @number)\n")
    text = "play rock and roll, pay 50 and pay 7"
    parts = Bot.load(path).classify(text, multiple=True).to_json()["parts"]
    found = [(part["intent"], [text[e["start"] : e["end"]] for e in part["entities"]]) for part in parts]
    assert found == [("play", ["rock and roll"]), ("pay", ["50"]), ("pay", ["7"])]
