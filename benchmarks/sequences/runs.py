"""Trains and serves through the product's own entry points."""

from collections.abc import Callable
from typing import Any

from benchmarks.accuracy_data import Figures, Results, quiet, table
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.sequences.model import SequenceModel
from rulefuse.sequences.spec import SequenceSpec
from rulefuse.sequences.train import train_sequences


def measure(
    results: Results, name: str, request: dict[str, Any], test: Callable[[SequenceModel], float]
) -> float:
    """The trained model's `test` figure. The results file also keeps its training report."""

    def work() -> Figures:
        trained = train_sequences(SequenceSpec(**request), device="cpu", threads=1, progress=quiet)
        return {"test": test(SequenceModel.load(trained.files, Runtime())), **trained.report}

    return results.run([name], work)["test"]


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n## {title}\n\n{table([header, *rows])}", flush=True)
