"""Runs the model for the event loop. A batch is whatever is waiting, so there is no timer to tune.

The messages of one turn of the loop go through the model's quick stage together, on the loop. Those that it
leaves go to one thread: onnxruntime has its own pool, and a second batch would only compete with the first.
Results do not depend on batch-mates, so batching is invisible to callers.
"""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from rulefuse.errors import Overloaded
from rulefuse.inference.model import IntentModel, Message, Prediction

BATCH_WORDS = 512


@dataclass(slots=True)
class _Waiting:
    model: IntentModel
    message: Message
    future: asyncio.Future[Prediction]


class Batcher:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._arrived: dict[IntentModel, list[_Waiting]] = {}
        self._waiting: deque[_Waiting] = deque()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="inference")
        self._pump: asyncio.Task[None] | None = None

    def __len__(self) -> int:
        return len(self._waiting)

    def predict(self, model: IntentModel, message: Message) -> asyncio.Future[Prediction]:
        """Cancelling the future drops the message from the queue."""
        loop = asyncio.get_running_loop()
        if not self._arrived:
            loop.call_soon(self._triage)
        item = _Waiting(model, message, loop.create_future())
        self._arrived.setdefault(model, []).append(item)
        return item.future

    def _triage(self) -> None:
        arrived, self._arrived = self._arrived, {}
        for model, items in arrived.items():
            try:
                predictions = model.first_stage([item.message for item in items])
            except Exception as error:
                _fail(items, error)
                continue
            for item, prediction in zip(items, predictions, strict=True):
                if prediction:
                    _resolve(item, prediction)
                elif len(self._waiting) < self._capacity:
                    self._waiting.append(item)
                else:
                    _fail(
                        [item],
                        Overloaded(f"{self._capacity} messages wait for the model. Try again shortly."),
                    )
        if self._waiting and (self._pump is None or self._pump.done()):
            self._pump = asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while batch := self._take():
            messages = [item.message for item in batch]
            try:
                predictions = await loop.run_in_executor(self._thread, batch[0].model.predict, messages)
            except Exception as error:
                _fail(batch, error)
                continue
            for item, prediction in zip(batch, predictions, strict=True):
                _resolve(item, prediction)

    def _take(self) -> list[_Waiting]:
        """The oldest message, and those behind it for the same model, up to BATCH_WORDS."""
        batch: list[_Waiting] = []
        others = []
        words = 0
        while self._waiting and words < BATCH_WORDS:
            item = self._waiting.popleft()
            if item.future.done():
                continue
            if batch and item.model is not batch[0].model:
                others.append(item)
            else:
                batch.append(item)
                words += len(item.message.tokens)
        self._waiting.extendleft(reversed(others))
        return batch


def _resolve(item: _Waiting, prediction: Prediction) -> None:
    if not item.future.done():
        item.future.set_result(prediction)


def _fail(items: list[_Waiting], error: Exception) -> None:
    for item in items:
        if not item.future.done():
            item.future.set_exception(error)
