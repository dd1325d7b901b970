import json
from dataclasses import replace

import pytest

from rulefuse.data.example import Example
from rulefuse.formats.contents import Contents
from rulefuse.formats.read import read_bot
from rulefuse.formats.write import write_bot
from tests.support.formats import pairs, read, report, zipped

FAQ = [
    ("When do you open?", "At nine, daily."),
    ("What's the fee?", "It is $5."),
    ("are you open", "At nine, daily."),
]


def sheet(header, row='{q},"{a}"'):
    return header + "".join("\n" + row.format(q=q, a=a, n=n) for n, (q, a) in enumerate(FAQ))


@pytest.mark.parametrize(
    "text",
    [
        sheet("question,answer"),
        sheet("Q,A"),
        sheet("prompt,bot response"),
        sheet("context,text response"),
        sheet("Our FAQ\n\nAntwort;Frage", "{a};{q}"),
        sheet("No,Category,Question,Answer", '{n},shop,{q},"{a}"'),
        sheet("", '{{"question": "{q}", "answer": "{a}"}}'),
        json.dumps({"faq": [{"question": q, "answer": a} for q, a in FAQ]}),
    ],
)
def test_a_question_is_an_intent_and_shares_it_with_those_of_the_same_answer(text):
    bot = read(text)
    assert [intent for _, intent in pairs(bot)] == ["when_do_you_open", "whats_the_fee", "when_do_you_open"]
    assert bot.responses == {"when_do_you_open": "At nine, daily.", "whats_the_fee": "It is $5."}


def test_questions_that_give_one_name_stay_apart_and_doubtful_rows_are_reported():
    long = "how do i " + "really " * 20
    rows = ["Is C good?,Yes it is.", "Is C++ good?,Ask again.", f"{long}pay,By card.", f"{long}go,By bus."]
    bot = read(
        "\n".join(["question,answer", *rows, "is c good?,Not at all.", "why,", ",No question."]), "a.csv"
    )
    assert len(bot.responses) == 4 and bot.responses["is_c_good"] == "Yes it is."
    assert all(cause in report(bot) for cause in ("another response", "has no answer", "no question"))


def test_beside_intents_an_answer_is_the_response_if_the_intents_rows_agree():
    bot = read("text,intent,answer\nhi,greet,Hello!\nhey,greet,\nbye,leave,So long\nciao,leave,Ciao", "a.csv")
    assert bot.responses == {"greet": "Hello!"} and "'leave' differ" in report(bot)
    assert read("question,topic,answer\nhi,greet,Hello you\nhey,greet,Hello you").responses == {
        "greet": "Hello you"
    }


def test_rasas_retrieval_intents_bring_their_plain_responses():
    nlu = "nlu:\n- intent: faq/hours\n  examples: |\n    - when are you open\n"
    domain = """responses:
  utter_faq/hours:
  - {text: Only on Slack, channel: slack}
  - text: "{name}, at nine"
  - text: At nine.
  utter_faq/name:
  - text: You are {name}.
  utter_greet:
  - text: Hello
"""
    for bot in (read(nlu + domain), read_bot(zipped({"data/nlu.yml": nlu, "domain.yml": domain}), "a.zip")):
        assert bot.responses == {"faq/hours": "At nine."}
        assert "has a variable" in report(bot) and "Stories choose" in report(bot)


@pytest.mark.parametrize("format", ["zip", "rasa"])
def test_responses_come_out_of_an_export_as_they_went_in(format):
    bot = Contents(examples=[Example("hi", "greet"), Example("when", "faq/hours")])
    for responses in ({"faq/hours": "At\nnine 🙂"}, {"greet": " yes ", "faq/hours": "{x}", "faq/b": "1.0"}):
        assert read_bot(write_bot(replace(bot, responses=responses), format), "a").responses == responses
