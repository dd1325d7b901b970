"""Trains an intent model: from a project's examples, rules and messages to a checked bundle."""

import random
from collections.abc import Sequence
from dataclasses import replace

import orjson
import torch

from rulefuse.clauses.profiles import PROFILES, read_profiles
from rulefuse.data.artifacts import Progress, Trained
from rulefuse.data.example import Example
from rulefuse.inference.anaphora import INTENT_WORDS, intent_words
from rulefuse.inference.model.arrays import to_npy
from rulefuse.inference.model.bundle import (
    ESTIMATE,
    EXACT_MATCH,
    HEAD,
    LIGHT_TAGGER_GRAPH,
    TAGGER,
    TAGGER_GRAPH,
    VOCABULARY,
    Manifest,
    rule_files,
)
from rulefuse.inference.model.encoder import Encoder
from rulefuse.inference.model.exact_match import OUT_OF_SCOPE, index_examples, key_of, keys_of
from rulefuse.inference.model.intent_model import IntentModel
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.patterns import RuleSet
from rulefuse.patterns.matching.affixes import learn_affixes
from rulefuse.training.data.corpus import Corpus, balanced, labels_of
from rulefuse.training.data.held_out import for_the_network, without_tests
from rulefuse.training.device import Device, choose_device
from rulefuse.training.estimate import fit_estimate
from rulefuse.training.export.graph import export
from rulefuse.training.learner import Learner, optimise
from rulefuse.training.loop import build, fit
from rulefuse.training.networks.pretrained import Pretrained, default_encoder, load_pretrained
from rulefuse.training.recipes import Recipe
from rulefuse.training.tagging.export import export_tagger
from rulefuse.training.tagging.task import LIGHT_RATE, Tagging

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
    rules = rules.with_affixes(learn_affixes(examples, phrases, rules.language))
    progress(0.0, "loading the encoder")
    encoder = encoder or default_encoder(
        rules.language, [e.text for e in examples] or [r.pattern for r in rules.rules], recipe.encoder_size
    )
    pretrained = load_pretrained(encoder)
    progress(0.03, "reading the examples")
    chosen = for_the_network(examples, rules.intents if recipe.augmentation else ())
    corpus = Corpus(chosen, messages, rules, recipe, Lexicon.shared(pretrained.lexicon), rng)
    known = {*corpus.labels, None}
    tagging = Tagging.of([example for example in examples if example.intent in known], corpus, recipe, seed)
    learner = Learner(build(recipe, pretrained, corpus).to(where), corpus.reader.lexicon, where)
    deep = [tagging.task(learner, recipe, deep=True)] if tagging and recipe.network == "encoder" else []
    head, figures = fit(learner, corpus, recipe, rng, _part(progress, 0.05, 0.7 if tagging else 0.85), deep)
    files = _features(pretrained, corpus, recipe) | {HEAD: head.to_bytes()}
    written, made = corpus.texts(chosen)
    profiles = read_profiles(written, corpus.languages, rules.language, made)
    files[PROFILES] = profiles.model_dump_json().encode()
    if tagging:
        light = tagging.task(learner, recipe, deep=False, spread=pretrained.spread)
        for done in optimise([light], LIGHT_RATE):
            progress(0.7 + 0.15 * done, "training the tagger")
    progress(0.85, "exporting")
    # From the CPU, so that a graph is the same wherever it was trained.
    learner = replace(learner, network=learner.network.to(_CPU), device=_CPU)
    probes = [corpus.read(item.words) for item in balanced(corpus.taught, _PROBES, rng)[:_PROBES]]
    network_files, drift = export(learner, head, probes, with_states=bool(deep))
    files |= network_files
    if tagging:
        files[TAGGER] = tagging.schema.model_dump_json().encode()
        files[LIGHT_TAGGER_GRAPH] = export_tagger(learner, tagging, light.module, deep=False)
        if deep:
            files[TAGGER_GRAPH] = export_tagger(learner, tagging, deep[0].module, deep=True)
    if recipe.network == "encoder":
        progress(0.9, "fitting the estimate")
        served = Encoder(files, "pieces", learner.lexicon, Runtime("cpu", threads))
        files[ESTIMATE] = fit_estimate(served, corpus, messages, rng).to_bytes()
    bundle = _manifest(recipe, encoder, corpus, learner).seal(files)
    model = IntentModel.load(bundle, Runtime("cpu", threads)).refitted(examples)
    report = {
        "encoder": encoder,
        "device": where.type,
        "intents": len(model.labels),
        "examples": sum(example.intent is not None for example in examples),
        "out_of_scope_examples": sum(example.intent is None for example in examples),
        "labelled_messages": len(corpus.guesses),
        "entities": sorted({slot.name for slot in tagging.schema.slots}) if tagging else [],
        **figures,
        **drift,
    }
    return Trained(model.stored_in(bundle), report)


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


def _features(pretrained: Pretrained, corpus: Corpus, recipe: Recipe) -> dict[str, bytes]:
    """All of a bundle that is not a network."""
    items = corpus.examples + corpus.held_out + (corpus.out_of_scope if recipe.augmentation else [])
    labels = [(*item.labels, OUT_OF_SCOPE)[0] for item in items]
    table = index_examples([keys_of(item.words) for item in items], labels, list(map(key_of, corpus.idle)))
    return {
        **pretrained.lexicon,
        **rule_files(corpus.reader.rules),
        VOCABULARY: orjson.dumps(corpus.reader.vocabulary),
        EXACT_MATCH: to_npy(table),
        INTENT_WORDS: intent_words(((i.words, i.labels[0]) for i in items if i.labels), len(corpus.labels)),
    }


def _manifest(recipe: Recipe, encoder: str, corpus: Corpus, learner: Learner) -> Manifest:
    rules = corpus.reader.rules
    return Manifest(
        recipe=recipe.name,
        encoder=encoder,
        language=rules.language,
        languages=corpus.languages,
        labels=tuple(corpus.labels),
        unit=learner.network.unit,
        hint_weight=recipe.hint_weight,
        lists=tuple(sorted(rules.lists)),
    )
