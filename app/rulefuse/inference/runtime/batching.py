"""Runs plans for the event loop, in batches.

A cheap stage runs on the loop. The other stages run in one thread: onnxruntime has its own pool, and a second
batch would only compete with the first. Plans are always resumed on the loop, so that thread does nothing but
run the model.

Each run reads all the weights, and pushes all else out of the CPU's cache. So a batch waits while the loop
still has requests to bring. A lone message waits only for a few empty turns, which take microseconds.
"""

import asyncio
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from rulefuse.errors import Overloaded
from rulefuse.inference.runtime.engine import Plan, Results, Task, run_stage

T = TypeVar("T")

BATCH_WORDS = 512
# A batch stops waiting when it has so many tasks, its first is so old, or so many turns bring no news.
_ENOUGH, _LONGEST_SECONDS, _QUIET_TURNS = 32, 0.008, 8


class _Waiting(NamedTuple):
    task: Task[Any]
    future: asyncio.Future[Any]
    queued: float = 0


class Batcher:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        # By whether their stage is cheap.
        self._queues: dict[bool, deque[_Waiting]] = {True: deque(), False: deque()}
        self._pumps: dict[bool, asyncio.Task[None]] = {}
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="inference")
        self._moves = 0

    def __len__(self) -> int:
        return len(self._queues[False])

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
        self._moves += 1
        if stage is None:
            item.future.set_result(None)
        elif stage.cheap or len(self) < self._capacity:
            self._queues[stage.cheap].append(_Waiting(item.task, item.future, perf_counter()))
            if not (pump := self._pumps.get(stage.cheap)) or pump.done():
                self._pumps[stage.cheap] = asyncio.create_task(self._drain(stage.cheap))
        else:
            full = Overloaded(f"{self._capacity} messages wait for the model. Try again shortly.")
            item.future.set_exception(full)

    async def _drain(self, cheap: bool) -> None:
        loop, queue = asyncio.get_running_loop(), self._queues[cheap]
        while queue:
            await self._gather(cheap)
            if (batch := _take(queue)) and (stage := batch[0].task.stage):
                tasks = [item.task for item in batch]
                if cheap:
                    self._resume(batch, run_stage(stage, tasks))
                else:
                    self._resume(batch, await loop.run_in_executor(self._thread, run_stage, stage, tasks))

    async def _gather(self, cheap: bool) -> None:
        """Always lets the loop turn once, so that a long queue holds up no other request."""
        deadline = self._queues[cheap][0].queued + _LONGEST_SECONDS
        enough, quiet = min(_ENOUGH, self._capacity), 0
        while True:
            before = self._moves
            await asyncio.sleep(0)
            news = self._moves != before or (not cheap and self._queues[True])
            quiet = 0 if news else quiet + 1
            if quiet >= _QUIET_TURNS or len(self._queues[cheap]) >= enough or perf_counter() > deadline:
                return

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


def _take(queue: deque[_Waiting]) -> list[_Waiting]:
    """The oldest task, and those behind it for the same stage, up to BATCH_WORDS."""
    batch: list[_Waiting] = []
    others = []
    words = 0
    while queue and words < BATCH_WORDS:
        item = queue.popleft()
        if item.future.done():
            continue
        if batch and item.task.stage is not batch[0].task.stage:
            others.append(item)
        else:
            batch.append(item)
            words += sum(len(message.tokens) for message in item.task.messages)
    queue.extendleft(reversed(others))
    return batch
