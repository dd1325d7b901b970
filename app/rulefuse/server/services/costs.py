"""Learns what long messages cost each project in the interpreter, which every other project waits for.

Matching is linear in a message's length, but hundreds of rules that all match and capture make the factor
large. Measuring it is surer than guessing from the rules.
"""

import time
from typing import Any, NamedTuple, TypeVar

from rulefuse.inference.engine import Plan
from rulefuse.server.services.snapshot import Snapshot

T = TypeVar("T")

# Chat messages are shorter, and are never timed.
LONG_CHARS = 300
# An ordinary project takes under this for the longest message allowed.
MOST_SECONDS = 0.015
# After this long a costly project is measured again, as its rules may have changed.
TRUSTED_SECONDS = 60


class _Cost(NamedTuple):
    """Seconds a character. The lower of two counts, because a first message also fills caches."""

    last: float
    before: float
    measured_at: float


_UNKNOWN = _Cost(0.0, 0.0, 0.0)


class Costs:
    def __init__(self) -> None:
        self._known: dict[int, _Cost] = {}

    def too_high(self, snapshot: Snapshot, text: str) -> bool:
        last, before, measured_at = self._known.get(snapshot.id, _UNKNOWN)
        recent = time.monotonic() - measured_at < TRUSTED_SECONDS
        return recent and min(last, before) * len(text) > MOST_SECONDS

    def measured(self, snapshot: Snapshot, text: str, plan: Plan[T]) -> Plan[T]:
        """The same plan. The time that the model's stages take between its steps does not count."""
        spent = 0.0
        predictions: Any = None
        while True:
            started = time.thread_time()
            try:
                wanted = plan.send(predictions)
            except StopIteration as done:
                spent += time.thread_time() - started
                before = self._known.get(snapshot.id, _UNKNOWN).last
                self._known[snapshot.id] = _Cost(spent / len(text), before, time.monotonic())
                result: T = done.value
                return result
            spent += time.thread_time() - started
            predictions = yield wanted
