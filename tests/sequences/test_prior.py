"""The conversation's prior, from a file of conversations to a bot's answers."""

import json
import random
from dataclasses import replace

import pytest

from rulefuse import Bot, Example
from rulefuse.data.conversation import Utterance
from rulefuse.formats.read import read_bot
from rulefuse.sequences.prior import train_prior

# "That one" is an example of two intents, so only the turn before it can tell them apart.
TEXTS = {
    "films": "show me films",
    "songs": "play some songs",
    "pick_film": "that one",
    "pick_song": "that one",
}
PAIRS = [("films", "pick_film"), ("songs", "pick_song")]


@pytest.fixture(scope="module")
def bot(encoder_folder):
    rows = [{"text": "i lost my card", "intent": "card"}]
    rows += [{"text": TEXTS[i], "intent": i, "conversation": n} for n in range(40) for i in PAIRS[n % 2]]
    contents = read_bot("\n".join(map(json.dumps, rows)).encode(), "talks.jsonl")
    return Bot(contents).train("word", encoder=encoder_folder, threads=1)


def picked(bot, *history):
    answer = bot.classify("that one", history=list(history))
    return answer.intent if answer.confidence > 0.9 else None


def fitted(bot, talks):
    return train_prior(talks, bot.classifier, bot.examples, seed=0, threads=1, progress=lambda *_: None)


def test_a_training_learns_what_comes_next_and_a_zip_keeps_it(bot, tmp_path):
    assert bot.model.info["report"]["prior"]["used"]
    bot.save(tmp_path / "bot.zip")
    loaded = Bot.load(tmp_path / "bot.zip")
    assert [picked(loaded, "films"), picked(loaded, "songs")] == ["pick_film", "pick_song"]
    assert loaded.conversations == bot.conversations


def test_it_follows_a_rename_and_a_merge_and_outlasts_a_new_intent(bot):
    changed = bot.rename("films", "cinema").learn([Example("what is my balance", "balance")])
    assert picked(changed, "cinema") == "pick_film"
    assert changed.classify("what is my balance", history=["cinema", "balance"]).intent == "balance"
    merged = bot.rename("songs", "films")
    assert merged.classify("that one", history=["films", None, "card"], threshold=0).intent.startswith("pick")


def test_an_intent_that_no_conversation_holds_keeps_its_odds(bot):
    model = bot.classifier.model
    assert model.prior.factors(("films",))[model.labels.index("card")] == pytest.approx(1, abs=0.05)


def test_an_evaluation_replays_conversations_with_the_bots_own_answers(bot):
    turns = [Example(TEXTS[pair[n]], pair[n], conversation=pair[0]) for n in (0, 1) for pair in PAIRS]
    assert bot.evaluate(turns).accuracy == 1
    assert bot.evaluate([replace(turn, conversation=None) for turn in turns]).accuracy < 1
    # The label says songs, but the bot answers films, and that is the history.
    misled = [Example(TEXTS["films"], "songs", conversation="a"), replace(turns[3], conversation="a")]
    assert [wrong.predicted for wrong in bot.evaluate(misled).wrong] == ["films", "pick_film"]


def test_unlabelled_turns_are_labelled_by_the_model(bot):
    order = [("films", "songs", "films"), ("songs", "films", "songs")]
    talks = [[Utterance(TEXTS[intent], None, labelled=False) for intent in order[n % 2]] for n in range(40)]
    assert fitted(bot, talks).report["used"]


def test_conversations_without_an_order_or_too_few_give_no_prior(bot):
    rng = random.Random(0)
    talks = [[Utterance(None, intent) for intent in rng.choices(list(TEXTS), k=5)] for _ in range(40)]
    for given, reason in (talks, "did not help"), (talks[:3], "needs 10 conversations"):
        prior = fitted(bot, given)
        assert not prior.files and reason in prior.report["reason"]
