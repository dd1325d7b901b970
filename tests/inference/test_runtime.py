import asyncio
import itertools
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from rulefuse.inference.model.features import Message
from rulefuse.inference.runtime import batching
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


def batch_sizes(callers, cheap, turns_apart):
    """Of a stage whose callers arrive so many turns of the loop apart."""
    sizes = []
    stage = Stage(lambda messages: sizes.append(len(messages)) or messages, cheap)

    def plan():
        yield stage, [Message("", [])]

    async def ask():
        batcher, tasks = Batcher(callers), []
        for _ in range(callers):
            tasks.append(asyncio.create_task(batcher.run(plan())))
            for _ in range(turns_apart):
                await asyncio.sleep(0)
        await asyncio.gather(*tasks)

    asyncio.run(ask())
    return sizes


@pytest.mark.parametrize("cheap", [True, False])
def test_a_batch_waits_for_callers_who_keep_coming_but_not_for_ever(cheap, monkeypatch):
    monkeypatch.setattr(batching, "perf_counter", lambda: 0)
    assert batch_sizes(10, cheap, turns_apart=3) == [10]
    assert batch_sizes(10, cheap, turns_apart=30)[0] == 1
    assert batch_sizes(100, cheap, turns_apart=3)[0] < 40
    clock = itertools.count(step=0.001)
    monkeypatch.setattr(batching, "perf_counter", lambda: next(clock))
    assert batch_sizes(10, cheap, turns_apart=3)[0] < 5


def test_the_waits_of_many_projects_do_not_add_up(monkeypatch):
    turns = 0
    monkeypatch.setattr(batching, "perf_counter", lambda: turns / 10_000)

    def plan(cheap):
        yield Stage(lambda messages: messages, cheap), [Message("", [])]

    async def ask():
        nonlocal turns
        batcher, busy = Batcher(100), []
        # In place of the thread, whose answer would take any number of turns.
        asyncio.get_running_loop().run_in_executor = lambda _, work, *given: asyncio.sleep(0, work(*given))
        waiting = asyncio.gather(*(batcher.run(plan(False)) for _ in range(10)))
        while not waiting.done():
            busy.append(asyncio.create_task(batcher.run(plan(True))))
            turns += 1
            await asyncio.sleep(0)
        await asyncio.gather(*busy)

    asyncio.run(ask())
    assert 80 < turns < 160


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


BLAS = """
import contextlib, os
from rulefuse.cli.main import main

with contextlib.suppress(SystemExit):
    main(["--help"])
import numpy

numpy.ones((500, 500)) @ numpy.ones((500, 500))
assert len(os.listdir("/proc/self/task")) == 1
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc")
def test_under_the_command_numpy_starts_no_threads():
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    done = subprocess.run([sys.executable, "-c", BLAS], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
