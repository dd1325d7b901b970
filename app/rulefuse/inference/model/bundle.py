"""The files of a model bundle, and the manifest that describes them. Nothing is pickled.

rules.bin, lists/N.bin     the automata and word lists of the training, which its features always come from
lexicon/                   the encoder's tokenizer and 8-bit word table: the same bytes in all its models
network/graph.onnx         from `vectors`, `lengths` and, where used, `states` to `embedding`
network/graph.single.onnx  a BLSTM without `lengths`, which is quicker for one message
network/graph.cpu.onnx     the encoder with integer arithmetic
network/*.npy              a vector for each rule (`tags`), or for each automaton state (`states`)
head.npz                   the head, with a version of its own, and the embeddings of some examples
lessons.npz                the embeddings and labels of the examples that only the head has learnt
estimate.npz               the cheap estimate of the embedding, and the probes that its bounds are fitted on
tagger.json                the entities' names and values
tagger.onnx                a tagger over the word vectors
network/tagger.onnx        one over the encoder's `word_states`, where the encoder stops unless `scored`
vocabulary.json            the words that typos and missing accents are corrected to
phrasing.json              each intent's profile: how its examples are phrased
words.json                 the common words of each intent's examples, for messages that lean on the last one
prior.onnx, prior.npz      the conversations' prior, if it helped
memory.npy                 a 64-bit hash and the label of each example, and of the small talk to refuse
"""

import hashlib
from typing import Self

import orjson
from pydantic import BaseModel

from rulefuse.data.artifacts import Files
from rulefuse.errors import BadBundle
from rulefuse.inference.model.features import Unit
from rulefuse.patterns import RuleSet, WordList, load_rules
from rulefuse.text.tokenizer import TOKENIZER_VERSION

FORMAT = 3

MANIFEST, RULES, VOCABULARY, EXACT_MATCH = "manifest.json", "rules.bin", "vocabulary.json", "memory.npy"
GRAPH, CPU_GRAPH, SINGLE_GRAPH = (f"network/graph{kind}.onnx" for kind in ("", ".cpu", ".single"))
TAGS, STATES = "network/tags.npy", "network/states.npy"
HEAD, LESSONS, ESTIMATE = "head.npz", "lessons.npz", "estimate.npz"
# A model that finds entities has a schema, and a tagger over the word vectors, the encoder's states, or each.
TAGGER, LIGHT_TAGGER_GRAPH, TAGGER_GRAPH = "tagger.json", "tagger.onnx", "network/tagger.onnx"


class Manifest(BaseModel, frozen=True):
    format: int = FORMAT
    tokenizer: int = TOKENIZER_VERSION
    recipe: str
    encoder: str
    language: str
    # Those of `text/languages` that the examples are written in.
    languages: tuple[str, ...] = ()
    labels: tuple[str, ...]
    # Intents that only the head has learnt.
    added_labels: tuple[str, ...] = ()
    unit: Unit
    hint_weight: float
    lists: tuple[str, ...]
    checksums: dict[str, str] = {}

    def seal(self, files: Files) -> Files:
        checksums = {name: checksum(data) for name, data in sorted(files.items())}
        manifest = self.model_copy(update={"checksums": checksums})
        return {**files, MANIFEST: manifest.model_dump_json().encode()}

    @classmethod
    def read(cls, files: Files) -> Self:
        try:
            fields = orjson.loads(files[MANIFEST])
            if fields["format"] > FORMAT or fields["tokenizer"] > TOKENIZER_VERSION:
                raise BadBundle(
                    f"The model was written by a later release (format {fields['format']}, tokenizer "
                    f"{fields['tokenizer']}; this one reads {FORMAT} and {TOKENIZER_VERSION}). "
                    "Upgrade Rulefuse, or train again."
                )
            manifest = cls.model_validate(fields)
        except (KeyError, TypeError, ValueError) as error:
            raise BadBundle("The model's manifest is missing or corrupt. Train again.") from error
        for name, expected in manifest.checksums.items():
            if name not in files or checksum(files[name]) != expected:
                raise BadBundle(f"The model's file {name} is missing or corrupt. Train again.")
        return manifest


def extended(files: Files, more: Files) -> Files:
    others = {name: data for name, data in files.items() if name != MANIFEST}
    return Manifest.read(files).seal({**others, **more})


def rule_files(rules: RuleSet) -> Files:
    """Lists are filed in the order of their sorted names, which may hold any character."""
    lists = {_list_file(i): rules.lists[name].to_bytes() for i, name in enumerate(sorted(rules.lists))}
    return {RULES: rules.to_bytes(), **lists}


def read_rules(files: Files, manifest: Manifest) -> RuleSet:
    lists = {name: WordList.from_bytes(files[_list_file(i)]) for i, name in enumerate(manifest.lists)}
    return load_rules(files[RULES], lists)


def _list_file(index: int) -> str:
    return f"lists/{index}.bin"


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
