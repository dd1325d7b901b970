import json
import random

import pytest

from rulefuse.formats.read import read_bot
from tests.support.formats import compiled, report, zipped


def read_files(files):
    return read_bot(zipped({name: json.dumps(content) for name, content in files.items()}), "agent.zip")


def es_agent(**intents):
    files = {"agent.json": {"language": "en"}}
    for name, intent in intents.items():
        response = {
            "affectedContexts": [{"name": c, "lifespan": n} for c, n in intent.get("sets", {}).items()],
            "resetContexts": intent.get("resets", False),
            "messages": intent.get("messages", []),
        }
        head = {"name": name, "contexts": intent.get("needs", []), "responses": [response]}
        files[f"intents/{name}.json"] = head | {"fallbackIntent": name.startswith("fallback")}
        phrases = intent.get("says", [f"say {name}"])
        files[f"intents/{name}_usersays_en.json"] = [{"data": [{"text": text}]} for text in phrases]
    return read_files(files)


def invited(bot, *history):
    return compiled(bot).follow_ups.invited(history)


@pytest.mark.parametrize("seed", range(10))
def test_after_lines_agree_with_counting_down_lifespans(seed):
    draw = random.Random(seed)
    intents = {
        f"i{n}": {
            "sets": {c: draw.choice([0, 1, 2, 5, 200]) for c in draw.sample("abc", draw.randrange(3))},
            "resets": draw.random() < 0.2,
        }
        for n in range(draw.choice([6, 40]))
    }
    intents["all"] = {"sets": dict.fromkeys("ABC", 3)}
    rules = compiled(es_agent(**intents, **{f"in_{c}": {"needs": [c]} for c in "abc"}))
    history, active = [], {}
    for name in draw.choices([*intents, None, None], k=80):
        history.append(name)
        intent = intents.get(name, {})
        active = {} if intent.get("resets") else {context: turns - 1 for context, turns in active.items()}
        active |= {context.lower(): turns for context, turns in intent.get("sets", {}).items()}
        assert rules.follow_ups.invited(history) == {f"in_{c}" for c, turns in active.items() if turns > 0}


def test_a_shared_phrase_answers_the_newest_context_until_that_ends():
    bot = es_agent(
        order={"sets": {"order": 9}},
        cancel={"sets": {"cancel": 2}},
        order_yes={"needs": ["order"], "says": ["Yes!"]},
        cancel_yes={"needs": ["cancel"], "says": ["yes"]},
    )
    assert invited(bot, "order", "cancel") == invited(bot, "order", "cancel", None) == {"cancel_yes"}
    assert invited(bot, "cancel", "order") == invited(bot, "order", "cancel", None, None) == {"order_yes"}


def test_contexts_that_no_pattern_can_test_are_reported_and_never_bar_an_intent():
    bot = es_agent(
        welcome={"says": [], "sets": {"welcomed": 5}},
        ask={"sets": {"asked": 1, "shop": 9}},
        fallback_asked={"says": [], "needs": ["asked"], "sets": {"asked": 1}},
        name={"needs": ["welcomed"]},
        pay={"needs": ["signed_in"]},
        both={"needs": ["shop", "asked"]},
    )
    assert compiled(bot).follow_ups.intents == invited(bot, "ask", None, None) == {"both"}
    assert all(f"context '{context}'" in report(bot) for context in ("welcomed", "signed_in", "shop"))


def test_an_es_response_is_the_plain_text_in_the_projects_language():
    def text(speech, lang="en", **more):
        return {"type": 0, "lang": lang, "speech": speech, **more}

    bot = es_agent(
        greet={
            "messages": [
                text(["Hi $name", "Hi!"]),
                text("Hallo", "de"),
                text("It is $5."),
                text("x", platform="slack"),
            ]
        },
        book={"messages": [text("Booked."), text("See you on $date.")]},
    )
    assert bot.responses == {"greet": "Hi!\nIt is $5."} and "has a variable" in report(bot)


def test_cx_routes_become_follow_ups_and_responses():
    def saying(text):
        return {"messages": [{"text": {"text": [text]}, "languageCode": "en"}]}

    def route(intent, page="", text="", **more):
        return {"intent": intent, "targetPage": page, "triggerFulfillment": saying(text), **more}

    start = "flows/Default Start Flow/"
    files = {
        "agent.json": {"defaultLanguageCode": "en", "startFlow": "Default Start Flow"},
        f"{start}Default Start Flow.json": {
            "transitionRoutes": [
                route("order", "Size ", "Gladly."),
                route("hours", text="Nine to five."),
                route("refund", targetFlow="Refunds"),
            ],
            "eventHandlers": [{"event": "late", "targetPage": "Sorry"}],
        },
        f"{start}pages/Size .json": {
            "entryFulfillment": saying("Which size?"),
            "transitionRoutes": [{"condition": '$page.params.status = "FINAL"', "targetPage": "Confirm"}],
        },
        f"{start}pages/Confirm.json": {"transitionRouteGroups": ["yes or no"]},
        f"{start}pages/Sorry.json": {"transitionRoutes": [route("complain")]},
        f"{start}transitionRouteGroups/yes or no.json": {
            "transitionRoutes": [route("yes", "End Session", "Ordered."), route("no", "Start Page")]
        },
        "flows/Refunds/Refunds.json": {"transitionRoutes": [route("yes", "End Flow", "Refunded.")]},
    }
    for name in ("order", "hours", "refund", "yes", "no", "complain"):
        files[f"intents/{name}/{name}.json"] = {"displayName": name}
        files[f"intents/{name}/trainingPhrases/en.json"] = {"trainingPhrases": [{"parts": [{"text": name}]}]}
    bot = read_files(files)
    assert compiled(bot).follow_ups.intents == invited(bot, "order", None, "hours") == {"yes", "no"}
    assert invited(bot) == invited(bot, "order", "no") == set() and invited(bot, "refund") == {"yes"}
    assert bot.responses == {"order": "Gladly.\nWhich size?", "hours": "Nine to five."}
    assert "'complain' got no after: line" in report(bot) and "'yes' got no response" in report(bot)
