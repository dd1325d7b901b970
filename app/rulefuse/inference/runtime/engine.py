"""Runs plans: generators that yield the model calls that they need, and are sent the predictions.

A plan says what to ask the model; an engine says when. `run_all` here and the server's `Batcher` both put the
messages of many plans through a stage together. Results do not depend on batch-mates.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar

from rulefuse.inference.model.features import Message, Prediction

T = TypeVar("T")

Results = Sequence[Any]


@dataclass(frozen=True, eq=False)
class Stage:
    """`run` gives None for a message that it leaves to the next stage. A cheap one suits an event loop."""

    run: Callable[[Sequence[Message]], Results]
    cheap: bool


Plan = Generator[tuple[Stage, Sequence[Message]], Results, T]


def consult(stages: Sequence[Stage], messages: Sequence[Message]) -> Plan[list[Prediction]]:
    """The chain of a model's stages: each gets what those before it left. The last leaves nothing."""
    found: dict[int, Prediction] = {}
    for stage in stages:
        if left := [i for i in range(len(messages)) if i not in found]:
            predictions = yield stage, [messages[i] for i in left]
            found.update((i, p) for i, p in zip(left, predictions, strict=True) if p is not None)
    return [found[i] for i in range(len(messages))]


class Task(Generic[T]):
    """A plan under way: waiting for `stage` to take `messages`, or done with a `result`."""

    __slots__ = ("_send", "messages", "result", "stage")

    stage: Stage | None
    messages: Sequence[Message]
    result: T

    def __init__(self, plan: Plan[T]) -> None:
        self._send: Callable[[Any], tuple[Stage, Sequence[Message]]] = plan.send
        self.resume(None)

    def resume(self, results: Results | None) -> None:
        try:
            self.stage, self.messages = self._send(results)
        except StopIteration as done:
            self.stage, self.result = None, done.value


def together(plans: Iterable[Plan[T]]) -> Plan[list[T]]:
    """One plan for many, whose messages go through each stage in one batch."""
    waiting = tasks = [Task(plan) for plan in plans]
    while waiting:
        by_stage: dict[Stage, list[Task[T]]] = {}
        for task in waiting:
            if task.stage:
                by_stage.setdefault(task.stage, []).append(task)
        for stage, group in by_stage.items():
            results = yield stage, _messages(group)
            for task, own in zip(group, _dealt(results, group), strict=True):
                task.resume(own)
        waiting = [task for task in waiting if task.stage]
    return [task.result for task in tasks]


def run_all(plans: Iterable[Plan[T]]) -> list[T]:
    task = Task(together(plans))
    while task.stage:
        task.resume(task.stage.run(task.messages))
    return task.result


def run_stage(stage: Stage, tasks: Sequence[Task[Any]]) -> Sequence[Results | Exception]:
    """Each task's results. If the batch fails, each task is tried alone, so that a failure is its own."""
    try:
        return _dealt(stage.run(_messages(tasks)), tasks)
    except Exception as error:
        return [error] if len(tasks) == 1 else [run_stage(stage, [task])[0] for task in tasks]


def _messages(tasks: Sequence[Task[Any]]) -> list[Message]:
    return [message for task in tasks for message in task.messages]


def _dealt(results: Results, tasks: Sequence[Task[Any]]) -> list[Results]:
    left = iter(results)
    return [list(islice(left, len(task.messages))) for task in tasks]
