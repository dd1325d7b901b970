import asyncio
import os
import threading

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
