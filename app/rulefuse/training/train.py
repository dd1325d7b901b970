"""Trains an intent model: from a project's examples, rules and messages to a checked bundle."""

import os
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import orjson
import torch

from rulefuse.artifacts import Example, Progress, Trained
from rulefuse.errors import TrainingError
from rulefuse.inference.bundle import NETWORK, VOCABULARY, Manifest, rule_files
from rulefuse.inference.lexicon import Lexicon
from rulefuse.patterns import RuleSet
from rulefuse.text.tokenizer import tokenize
from rulefuse.training.corpus import Corpus, balanced, some
from rulefuse.training.export import export
from rulefuse.training.fit import Learner
from rulefuse.training.networks import EncoderNetwork
from rulefuse.training.pretrained import default_encoder, load_pretrained
from rulefuse.training.quantise import round_weights
from rulefuse.training.recipes import Recipe
from rulefuse.training.teach import build, set_anchors, teach

Device = Literal["auto", "cpu", "cuda"]

_PROBES = 50
_CPU = torch.device("cpu")


def train(
    examples: Sequence[Example],
    messages: Sequence[str],
    rules: RuleSet,
    recipe: Recipe,
    *,
    seed: int,
    encoder: str | None,
    device: Device,
    threads: int,
    progress: Progress,
) -> Trained:
    """The same inputs and seed give the same bundle on the same hardware and number of threads."""
    where = prepare(device, threads, seed)
    rng = random.Random(seed)
    if not rules.intents and not any(e.intent is not None and not e.test for e in examples):
        raise TrainingError("There is nothing to learn from. Add examples with an intent, or rules.")
    progress(0.0, "loading the encoder")
    if encoder is None:
        texts = [e.text for e in some(examples, 1_000, random.Random(0))] or [r.pattern for r in rules.rules]
        encoder = default_encoder(rules.language, [t.word for text in texts for t in tokenize(text)])
    pretrained = load_pretrained(encoder)
    lexicon = Lexicon.shared(pretrained.lexicon)
    progress(0.03, "reading the examples")
    corpus = Corpus(examples, messages, rules, recipe, lexicon, rng)
    learner = Learner(build(recipe, pretrained, corpus).to(where), lexicon, where)
    steps = teach(learner, corpus, recipe, rng, lambda done, stage: progress(0.05 + 0.75 * done, stage))
    progress(0.8, "calibrating")
    if isinstance(learner.network, EncoderNetwork):
        round_weights(learner.network.transformer)
    set_anchors(learner, corpus, rng)
    progress(0.95, "exporting")
    probes = [corpus.read(item.words) for item in balanced(corpus.taught, _PROBES, rng)[:_PROBES]]
    learner = replace(learner, network=learner.network.to(_CPU), device=_CPU)
    files, drift = export(learner, NETWORK, probes)
    manifest = Manifest(
        recipe=recipe.name,
        encoder=encoder,
        language=rules.language,
        labels=tuple(corpus.labels),
        unit=learner.network.unit,
        hint_weight=recipe.hint_weight,
        gate=None,
        lists=tuple(sorted(rules.lists)),
    )
    shared = {**pretrained.lexicon, **rule_files(rules), VOCABULARY: orjson.dumps(corpus.reader.vocabulary)}
    report: dict[str, Any] = {
        "encoder": encoder,
        "device": where.type,
        "intents": len(corpus.labels),
        "examples": len(corpus.examples),
        "out_of_scope_examples": len(corpus.strangers),
        "labelled_messages": len(corpus.guesses),
        "steps": steps,
        **drift,
    }
    return Trained(manifest.seal({**shared, **files}), report)


def prepare(device: Device, threads: int, seed: int) -> torch.device:
    """Sets torch up so that a run repeats, and picks where it runs."""
    if device == "cuda" and not torch.cuda.is_available():
        raise TrainingError(
            "RULEFUSE_DEVICE is cuda, but torch finds no GPU. Install a CUDA build of torch and check the "
            "NVIDIA driver, or set the device to auto."
        )
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    if device == "cpu" or not torch.cuda.is_available():
        return _CPU
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    return torch.device("cuda")
