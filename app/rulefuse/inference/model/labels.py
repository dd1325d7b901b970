"""Renames the intents of a trained model. Only the manifest changes, so two outputs may share a name."""

from collections.abc import Mapping, Sequence

import numpy as np
import orjson

from rulefuse.data.artifacts import Files
from rulefuse.inference.model.arrays import Floats
from rulefuse.inference.model.bundle import MANIFEST


def relabelled(manifest: bytes, names: Mapping[str, str]) -> bytes:
    """The manifest stays in the format that it was written in."""
    fields = orjson.loads(manifest)
    lists = fields.keys() & {"labels", "added_labels"}
    renamed = fields | {key: [names.get(label, label) for label in fields[key]] for key in lists}
    return manifest if renamed == fields else orjson.dumps(renamed)


def relabelled_bundle(files: Files, names: Mapping[str, str]) -> Files:
    return {**files, MANIFEST: relabelled(files[MANIFEST], names)}


class Labels:
    """The distinct names of a network's outputs."""

    def __init__(self, outputs: Sequence[str]) -> None:
        places = {name: place for place, name in enumerate(dict.fromkeys(outputs))}
        self.names = tuple(places)
        self.merged = len(places) < len(outputs)
        self._places = [*(places[name] for name in outputs), len(places)]

    def fold(self, probabilities: Floats) -> Floats:
        """A column for each name, then "none". A merged intent is as likely as its parts together."""
        if not self.merged:
            return probabilities
        folded = np.zeros((len(probabilities), len(self.names) + 1), np.float32)
        np.add.at(folded.T, self._places, probabilities.T)
        return folded
