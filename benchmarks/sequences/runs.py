"""Trains and serves through the product's own entry points, and remembers finished runs."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rulefuse.inference.runtime import Runtime
from rulefuse.sequences.model import SequenceModel
from rulefuse.sequences.spec import SequenceSpec
from rulefuse.sequences.train import train_sequences

Result = dict[str, Any]


class Runs:
    """A line of JSON a run, so that a benchmark that was interrupted goes on where it stopped."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        lines = path.read_text().splitlines() if path and path.exists() else []
        self.done = {result["run"]: result for result in map(json.loads, lines)}

    def measure(self, name: str, request: dict[str, Any], test: Callable[[SequenceModel], float]) -> Result:
        """The training report, with the model's `test` figure."""
        if name not in self.done:
            started = time.process_time()
            trained = train_sequences(
                SequenceSpec(**request), device="cpu", threads=1, progress=lambda *_: None
            )
            figure = test(SequenceModel.load(trained.files, Runtime()))
            seconds = time.process_time() - started
            self.done[name] = {"run": name, "test": figure, "cpu_seconds": seconds, **trained.report}
            if self._path:
                with self._path.open("a") as file:
                    print(json.dumps(self.done[name]), file=file)
        return self.done[name]


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
