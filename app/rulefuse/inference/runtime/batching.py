"""Runs plans for the event loop. A batch is whatever is waiting, so there is no timer to tune.

The messages of one turn of the loop go through a cheap stage together, on the loop. The other stages run in
one thread: onnxruntime has its own pool, and a second batch would only compete with the first. Plans are
always resumed on the loop, so that thread does nothing but run the model.
"""

import asyncio
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from rulefuse.errors import Overloaded
from rulefuse.inference.runtime.engine import Plan, Results, Stage, Task, run_stage

T = TypeVar("T")

BATCH_WORDS = 512


class _Waiting(NamedTuple):
    task: Task[Any]
    future: asyncio.Future[Any]


class Batcher:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._arrived: dict[Stage, list[_Waiting]] = {}
        self._waiting: deque[_Waiting] = deque()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="inference")
        self._pump: asyncio.Task[None] | None = None

    def __len__(self) -> int:
        return len(self._waiting)

    async def run(self, plan: Plan[T]) -> T:
        """Cancelling this drops the plan from the queue."""
        task = Task(plan)
        if task.stage:
            item = _Waiting(task, asyncio.get_running_loop().create_future())
            self._route(item)
            await item.future
        return task.result

    def _route(self, item: _Waiting) -> None:
        stage = item.task.stage
        if item.future.done():
            return
        if stage is None:
            item.future.set_result(None)
        elif stage.cheap:
            if not self._arrived:
                item.future.get_loop().call_soon(self._run_cheap)
            self._arrived.setdefault(stage, []).append(item)
        elif len(self._waiting) < self._capacity:
            self._waiting.append(item)
            if self._pump is None or self._pump.done():
                self._pump = asyncio.create_task(self._drain())
        else:
            full = Overloaded(f"{self._capacity} messages wait for the model. Try again shortly.")
            item.future.set_exception(full)

    def _run_cheap(self) -> None:
        arrived, self._arrived = self._arrived, {}
        for stage, batch in arrived.items():
            self._resume(batch, run_stage(stage, [item.task for item in batch]))

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while (batch := self._take()) and (stage := batch[0].task.stage):
            tasks = [item.task for item in batch]
            self._resume(batch, await loop.run_in_executor(self._thread, run_stage, stage, tasks))

    def _resume(self, batch: list[_Waiting], outcomes: Sequence[Results | Exception]) -> None:
        """An exception, of the stage or of the plan, reaches only the caller whose message raised it."""
        for item, outcome in zip(batch, outcomes, strict=True):
            if item.future.done():
                continue
            try:
                if isinstance(outcome, Exception):
                    raise outcome
                item.task.resume(outcome)
            except Exception as error:
                item.future.set_exception(error)
            else:
                self._route(item)

    def _take(self) -> list[_Waiting]:
        """The oldest task, and those behind it for the same stage, up to BATCH_WORDS."""
        batch: list[_Waiting] = []
        others = []
        words = 0
        while self._waiting and words < BATCH_WORDS:
            item = self._waiting.popleft()
            if item.future.done():
                continue
            if batch and item.task.stage is not batch[0].task.stage:
                others.append(item)
            else:
                batch.append(item)
                words += sum(len(message.tokens) for message in item.task.messages)
        self._waiting.extendleft(reversed(others))
        return batch
