"""Learns what long messages cost each project in the interpreter, which every other project waits for.

Matching is linear in a message's length, but hundreds of rules that all match and capture make the factor
large, and so do `multiple` and a text full of values. Measuring it is surer than guessing.
"""

import time
from collections.abc import Hashable
from typing import Any, NamedTuple, TypeVar

from rulefuse.inference.runtime.engine import Plan

T = TypeVar("T")

# Chat messages are shorter, and are never timed.
LONG_CHARS = 300
# The most that other requests should wait for one message.
MOST_SECONDS = 0.015
# After this long a costly project is measured again, as its rules may have changed.
TRUSTED_SECONDS = 60


class _Cost(NamedTuple):
    """The two highest lately, in seconds a character. The second counts: one may have filled caches."""

    highest: float
    second: float
    since: float

    @property
    def recent(self) -> bool:
        return time.monotonic() - self.since < TRUSTED_SECONDS

    def after(self, rate: float) -> "_Cost":
        if self.recent:
            return _Cost(max(self.highest, rate), max(self.second, min(self.highest, rate)), self.since)
        # One more costly message confirms what was known.
        return _Cost(max(self.second, rate), min(self.second, rate), time.monotonic())


_UNKNOWN = _Cost(0.0, 0.0, -TRUSTED_SECONDS)


class Costs:
    def __init__(self) -> None:
        self._known: dict[Hashable, _Cost] = {}

    def too_high(self, kind: Hashable, text: str) -> bool:
        cost = self._known.get(kind, _UNKNOWN)
        return cost.recent and cost.second * len(text) > MOST_SECONDS

    def measured(self, kind: Hashable, text: str, plan: Plan[T]) -> Plan[T]:
        """The same plan. The time that the model's stages take between its steps does not count."""
        spent = 0.0
        predictions: Any = None
        while True:
            started = time.thread_time()
            try:
                wanted = plan.send(predictions)
            except StopIteration as done:
                spent += time.thread_time() - started
                self._known[kind] = self._known.get(kind, _UNKNOWN).after(spent / len(text))
                result: T = done.value
                return result
            spent += time.thread_time() - started
            predictions = yield wanted
