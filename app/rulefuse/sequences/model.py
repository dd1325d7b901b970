"""Serves a trained sequence model from its bundle, without torch."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Self

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import BaseModel

from rulefuse.data.artifacts import Files
from rulefuse.errors import BadBundle, InvalidInput
from rulefuse.inference.model.window import Window
from rulefuse.inference.runtime.onnx import Runtime, Session
from rulefuse.sequences.spec import Task

FORMAT = 1
MANIFEST, GRAPH = "manifest.json", "graph.onnx"

# Python's string, its number, and their places in a list and a dict.
_BYTES_A_TOKEN = 150


class Manifest(BaseModel, frozen=True):
    format: int = FORMAT
    task: Task
    context: int
    shortest: int
    vocabulary: list[str]
    labels: list[str]
    graph_sha256: str


class SequenceModel:
    """Thread-safe. The graph gives a logit for each label, or for each id of `Window` but the padding."""

    def __init__(self, manifest: Manifest, session: Session, nbytes: int) -> None:
        self.task = manifest.task
        self.nbytes = nbytes
        self.window = Window(manifest.vocabulary, manifest.context)
        self._manifest = manifest
        self._session = session

    @classmethod
    def load(cls, files: Files, runtime: Runtime) -> Self:
        try:
            fields, graph = orjson.loads(files[MANIFEST]), files[GRAPH]
            if fields["format"] > FORMAT:
                raise BadBundle(
                    f"The sequence model has format {fields['format']}, from a later release; this one reads "
                    f"{FORMAT}. Upgrade Rulefuse, or train again."
                )
            manifest = Manifest.model_validate(fields)
        except (KeyError, TypeError, ValueError) as error:
            raise BadBundle("A file of the sequence model is missing or corrupt. Train again.") from error
        if sha256(graph).hexdigest() != manifest.graph_sha256:
            raise BadBundle("The sequence model's graph is corrupt. Train again.")
        nbytes = sum(map(len, files.values())) + _BYTES_A_TOKEN * len(manifest.vocabulary)
        return cls(manifest, runtime.open(graph), nbytes)

    def classify(self, tokens: Sequence[str], top_k: int = 5) -> list[tuple[str, float]]:
        self._check("classify", tokens)
        return _best(self._manifest.labels, self.probabilities([self.window.encode(tokens)])[0], top_k)

    def predict(self, tokens: Sequence[str], top_k: int = 5) -> list[tuple[str, float]]:
        self._check("predict", tokens)
        padding = [""] * (self.window.context - len(tokens))
        names = [*self._manifest.vocabulary, *padding, *tokens[-self.window.context :]]
        return _best(names, self.probabilities([self.window.encode(tokens)])[0], top_k)

    def probabilities(self, rows: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        """For a batch of encoded windows. An id that stands for no token has a probability of exactly 0."""
        logits = self._session.run(None, {"ids": np.asarray(rows, np.int64)})[0].astype(np.float64)
        odds: NDArray[np.float64] = np.exp(logits - logits.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def _check(self, task: Task, tokens: Sequence[str]) -> None:
        if task != self.task:
            raise InvalidInput(f"This model was trained to {self.task}, not to {task}: call /{self.task}.")
        if len(tokens) < self._manifest.shortest:
            raise InvalidInput(
                f"Too few tokens: got {len(tokens)}, and this model was trained on "
                f"{self._manifest.shortest} or more."
            )


def _best(names: Sequence[str], probabilities: NDArray[np.float64], top_k: int) -> list[tuple[str, float]]:
    order = np.argsort(-probabilities, kind="stable")[:top_k]
    return [(names[place], float(probabilities[place])) for place in order if probabilities[place] > 0]
