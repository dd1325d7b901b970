import asyncio
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from rulefuse.inference.model.features import Message
from rulefuse.inference.runtime.batching import Batcher
from rulefuse.inference.runtime.engine import Stage
from rulefuse.inference.runtime.onnx import Runtime


@pytest.mark.parametrize("cheap", [True, False])
def test_an_exception_reaches_only_the_caller_whose_message_raised_it(cheap):
    batches = []

    def invert(messages):
        batches.append(len(messages))
        return [1 / int(message.text) for message in messages]

    stage = Stage(invert, cheap)

    def plan(text):
        [inverse] = yield stage, [Message(text, [])]
        assert threading.current_thread() is threading.main_thread()
        return {1: "whole", 0.5: "half"}[inverse]

    async def ask():
        batcher = Batcher(10)
        return await asyncio.gather(*(batcher.run(plan(text)) for text in "1032"), return_exceptions=True)

    whole, in_stage, in_plan, half = asyncio.run(ask())
    assert batches[0] == 4
    assert (whole, type(in_stage), type(in_plan), half) == ("whole", ZeroDivisionError, KeyError, "half")


def test_a_graph_runs_without_files_in_memory(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert Runtime().probe() is None


FORK = """
import os, signal, sys
from rulefuse import Bot

bot, text = Bot.load(sys.argv[1], threads=2), "someone has stolen the card from my wallet " * 30
before = bot.classify(text)
if not os.fork():
    signal.alarm(60)
    sys.exit(bot.classify(text) != before)
sys.exit(os.wait()[1] != 0)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only on Linux is it safe to fork")
def test_a_forked_child_answers_and_exits():
    archive = Path(__file__).parents[1] / "store/released/format-2/bank.zip"
    assert subprocess.run([sys.executable, "-c", FORK, archive]).returncode == 0
