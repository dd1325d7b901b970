"""Trains an intent model: from a project's examples, rules and messages to a checked bundle."""

import random
from collections.abc import Sequence
from dataclasses import replace

import orjson
import torch

from rulefuse.data.artifacts import Files, Progress, Trained
from rulefuse.data.example import Example
from rulefuse.inference.model.bundle import (
    EXACT_MATCH,
    FIRST_STAGE,
    NETWORK,
    TAGGER,
    TAGGER_GRAPH,
    VOCABULARY,
    Gate,
    Manifest,
    rule_files,
)
from rulefuse.inference.model.exact_match import OUT_OF_SCOPE, index_examples
from rulefuse.inference.model.features import Sentence
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.profiles import PROFILES
from rulefuse.patterns import RuleSet
from rulefuse.patterns.matching.edges import learn_edges
from rulefuse.training.cut import fit_cut
from rulefuse.training.data.corpus import Corpus, balanced, labels_of
from rulefuse.training.data.held_out import without_tests
from rulefuse.training.data.profiles import read_profiles
from rulefuse.training.device import Device, choose_device
from rulefuse.training.distil import distil
from rulefuse.training.export.graph import export
from rulefuse.training.export.quantise import round_weights
from rulefuse.training.learner import Learner
from rulefuse.training.loop import build, calibrate, fit
from rulefuse.training.networks.intents import CosineNetwork, EncoderNetwork
from rulefuse.training.networks.pretrained import Pretrained, default_encoder, load_pretrained
from rulefuse.training.recipes import Recipe, load_recipe
from rulefuse.training.tagging.export import export_head
from rulefuse.training.tagging.task import Tagging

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
    examples, messages = without_tests(examples, messages, rules.language)
    labels_of((example.intent for example in examples), rules, recipe)  # to fail before any download
    phrases = {name: entries.phrases for name, entries in rules.lists.items()}
    rules = rules.with_edges(learn_edges(examples, phrases, rules.language))
    progress(0.0, "loading the encoder")
    encoder = encoder or default_encoder(
        rules.language, [e.text for e in examples] or [r.pattern for r in rules.rules], recipe.encoder_size
    )
    pretrained = load_pretrained(encoder)
    progress(0.03, "reading the examples")
    corpus = Corpus(examples, messages, rules, recipe, Lexicon.shared(pretrained.lexicon), rng)
    tagging = Tagging.of(examples, corpus, recipe, seed)
    learner = _learner(recipe, pretrained, corpus, tagging, where)
    steps = fit(learner, corpus, recipe, rng, _part(progress, 0.05, 0.7 if recipe.first_stage else 0.95))
    if isinstance(learner.network, EncoderNetwork):
        round_weights(learner.network.transformer)
    shift = fit_cut(learner, corpus, rng) if isinstance(learner.network, CosineNetwork) else 0.0
    probes = [corpus.read(item.words) for item in balanced(corpus.taught, _PROBES, rng)[:_PROBES]]
    gate, files = None, _features(pretrained, corpus)
    files[PROFILES] = read_profiles(examples, corpus).model_dump_json().encode()
    if recipe.first_stage:
        light = load_recipe(recipe.first_stage)
        student = _learner(light, pretrained, corpus, tagging, where)
        gate = distil(student, learner, corpus, light, rng, _part(progress, 0.7, 0.95))
        fit_cut(student, corpus, rng, shift)
        files |= _export(student, FIRST_STAGE, probes, tagging)[0]
    calibrate(learner, corpus)
    progress(0.95, "exporting")
    network_files, drift = _export(learner, NETWORK, probes, tagging)
    manifest = _manifest(recipe, encoder, corpus, learner, gate)
    report = {
        "encoder": encoder,
        "device": where.type,
        "intents": len(corpus.labels),
        "examples": len(corpus.examples) + len(corpus.held_out),
        "out_of_scope_examples": len(corpus.out_of_scope),
        "labelled_messages": len(corpus.guesses),
        "entities": sorted({slot.name for slot in tagging.schema.slots}) if tagging else [],
        "steps": steps,
        "traffic_shift": shift,
        "temperature": learner.network.temperature,
        **drift,
    }
    return Trained(manifest.seal({**files, **network_files}), report)


def prepare(device: Device, threads: int, seed: int) -> torch.device:
    """Sets torch up so that a run repeats, and picks where it runs."""
    chosen = choose_device(device)  # Before seeding: trying a GPU draws random numbers.
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    if chosen.type == "cuda":
        torch.use_deterministic_algorithms(True, warn_only=True)
    return chosen


def _part(progress: Progress, start: float, end: float) -> Progress:
    return lambda done, stage: progress(start + (end - start) * done, stage)


def _learner(
    recipe: Recipe, pretrained: Pretrained, corpus: Corpus, tagging: Tagging | None, where: torch.device
) -> Learner:
    learner = Learner(build(recipe, pretrained, corpus).to(where), corpus.reader.lexicon, where)
    return replace(learner, side=tagging.task(learner, recipe)) if tagging else learner


def _export(
    learner: Learner, folder: str, probes: list[Sentence], tagging: Tagging | None
) -> tuple[Files, dict[str, float]]:
    """From the CPU, so that a graph is the same wherever it was trained."""
    learner = replace(learner, network=learner.network.to(_CPU), device=_CPU)
    files, drift = export(learner, folder, probes)
    if tagging:
        schema = tagging.schema.model_dump_json().encode()
        files = {**files, TAGGER: schema, f"{folder}/{TAGGER_GRAPH}": export_head(learner, tagging)}
    return files, drift


def _features(pretrained: Pretrained, corpus: Corpus) -> dict[str, bytes]:
    """All of a bundle that is not a network."""
    examples = corpus.examples + corpus.held_out + corpus.out_of_scope
    return {
        **pretrained.lexicon,
        **rule_files(corpus.reader.rules),
        VOCABULARY: orjson.dumps(corpus.reader.vocabulary),
        EXACT_MATCH: index_examples(
            ((item.words, item.labels[0] if item.labels else OUT_OF_SCOPE) for item in examples), corpus.idle
        ),
    }


def _manifest(recipe: Recipe, encoder: str, corpus: Corpus, learner: Learner, gate: Gate | None) -> Manifest:
    rules = corpus.reader.rules
    return Manifest(
        recipe=recipe.name,
        encoder=encoder,
        language=rules.language,
        languages=corpus.languages,
        labels=tuple(corpus.labels),
        unit=learner.network.unit,
        hint_weight=recipe.hint_weight,
        gate=gate,
        counts_scope=True,
        lists=tuple(sorted(rules.lists)),
    )
