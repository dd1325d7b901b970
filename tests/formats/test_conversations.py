"""Conversations in tables, JSON Lines, Rasa's stories and a project's zip."""

import json

import pytest

from rulefuse.data.conversation import Utterance
from rulefuse.formats import archive, folder
from rulefuse.formats.read import read_bot
from rulefuse.formats.write import write_bot

ROWS = [
    {"text": "hello", "intent": "greet"},
    {"text": "a taxi", "intent": "taxi", "conversation": "=1"},
    {"text": "yes", "intent": "affirm", "conversation": "=1"},
    {"text": "yes", "intent": "affirm", "conversation": "=1"},
    {"text": "who won", "intent": None, "conversation": "é 2"},
    {"text": "yes", "intent": "affirm", "conversation": "é 2"},
]
STORIES = b"""
stories:
- story: ride
  steps:
  - intent: greet
  - action: utter_greet
  - intent: taxi
    entities: [{city: Leeds}]
  - checkpoint: offered
- story: ride
  steps:
  - checkpoint: offered
  - or:
    - intent: affirm
    - intent: thanks
  - slot_was_set: [{booked: true}]
  - checkpoint: offered
"""


def read(rows):
    return read_bot("\n".join(map(json.dumps, rows)).encode(), "talks.jsonl")


@pytest.mark.parametrize("format", ["jsonl", "csv", "zip"])
def test_turns_come_out_of_an_export_as_they_went_in(format):
    again = read_bot(write_bot(read(ROWS), format), f"bot.{format}")
    assert not again.skipped
    assert list(map(json.loads, write_bot(again, "jsonl").splitlines())) == ROWS


def test_a_log_may_interleave_its_conversations_and_lack_labels():
    bot = read_bot(b"Conversation ID;Message\n7;a taxi\n8;hello\n7; yes \n;stray\n", "log.csv")
    assert (bot.messages, bot.skipped) == (["a taxi", "hello", "yes", "stray"], [])
    assert bot.conversations["7"] == [Utterance("a taxi", None, False), Utterance("yes", None, False)]
    assert read_bot(write_bot(bot, "zip"), "bot.zip").conversations == bot.conversations


def test_a_column_of_that_name_holds_the_texts_where_no_other_does():
    bot = read_bot(b"conversation,intent\nI need a taxi,taxi\nhello there,greet\n", "bot.csv")
    assert ([example.text for example in bot.examples], bot.conversations) == (
        ["I need a taxi", "hello there"],
        {},
    )


def test_stories_are_joined_at_checkpoints_and_split_at_alternatives():
    nlu = b"nlu:\n- intent: greet\n  examples: |\n    - hello\n"
    bot = read_bot(archive.pack({"data/nlu.yml": nlu, "data/stories.yml": STORIES}), "project.zip")
    assert [" ".join(turn.intent for turn in turns) for turns in bot.conversations.values()] == [
        "greet taxi",
        "greet taxi affirm",
        "greet taxi thanks",
    ]
    assert read_bot(write_bot(bot, "zip"), "bot.zip").conversations == bot.conversations
    assert write_bot(bot, "jsonl").count(b"\n") == 1


def test_in_a_folder_a_turn_follows_its_example():
    files = folder.to_files(read(ROWS))
    examples = files[folder.EXAMPLES].replace(b"affirm", b"agree").replace(b"a taxi", b"a cab")
    bot = folder.from_files(files | {folder.EXAMPLES: examples})
    assert bot.conversations["=1"] == [Utterance("yes", "agree")] * 2
    assert [skipped.place for skipped in bot.skipped] == [folder.CONVERSATIONS]
