"""What a bundle's files open as."""

from functools import partial
from typing import NamedTuple

from rulefuse.data.artifacts import Files
from rulefuse.inference.model.arrays import Floats, Integers, from_npy
from rulefuse.inference.model.bundle import (
    ESTIMATE,
    EXACT_MATCH,
    HEAD,
    LIGHT_TAGGER_GRAPH,
    TAGGER,
    TAGGER_GRAPH,
    Manifest,
)
from rulefuse.inference.model.encoder import Encoder
from rulefuse.inference.model.estimate import Estimate
from rulefuse.inference.model.features import Sentence
from rulefuse.inference.model.head import Head
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.model.tagger import TaggerGraphs
from rulefuse.inference.runtime.onnx import Runtime


class Components(NamedTuple):
    encoder: Encoder
    head: Head
    estimate: Estimate | None
    examples: Integers
    """The table of an `ExactMatch`."""
    taggers: TaggerGraphs | None


def open_components(files: Files, manifest: Manifest, runtime: Runtime) -> Components:
    lexicon = Lexicon.shared(files)
    taggers = TaggerGraphs(files.get(LIGHT_TAGGER_GRAPH), partial(_vectors, lexicon), files.get(TAGGER_GRAPH))
    return Components(
        Encoder(files, manifest.unit, lexicon, runtime),
        Head.from_bytes(files[HEAD]),
        Estimate.from_bytes(files[ESTIMATE]) if ESTIMATE in files else None,
        from_npy(files[EXACT_MATCH]),
        taggers if TAGGER in files else None,
    )


def _vectors(lexicon: Lexicon, sentence: Sentence) -> Floats:
    return lexicon.word_vectors(sentence.words)
