"""A bot in this process: load, classify, train, evaluate, save. The server's jobs run on it too."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, overload

from rulefuse.data import responses
from rulefuse.data.answer import Answer
from rulefuse.data.artifacts import INTENT_MODEL, Progress, no_progress
from rulefuse.data.conversation import Conversations, Utterance, current, in_turns, of_tests, renamed
from rulefuse.data.example import Example, distinct
from rulefuse.data.query import PLAIN, Query
from rulefuse.data.reports import Comparison, Evaluation
from rulefuse.data.settings import ProjectSettings
from rulefuse.data.training import TrainRequest, training_threads
from rulefuse.data.validation import checked_examples, checked_texts, name_fault, validated
from rulefuse.errors import InvalidInput, NotFound
from rulefuse.formats.contents import Contents, Skipped, StoredModel
from rulefuse.formats.disk import check_zip_target, read_source, write_whole
from rulefuse.formats.read import read_bot
from rulefuse.formats.write import write_bot
from rulefuse.inference.model.bundle import extended
from rulefuse.inference.model.intent_model import IntentModel
from rulefuse.inference.model.labels import relabelled_bundle
from rulefuse.inference.pipeline import Classifier
from rulefuse.inference.runtime.onnx import Runtime, choose_runtime
from rulefuse.patterns import RuleSet, Source
from rulefuse.quality.comparison import compare
from rulefuse.quality.cross_validation import cross_validate
from rulefuse.quality.evaluation import NO_TESTS, evaluate, quick_report
from rulefuse.quality.splits import split
from rulefuse.training.extra import require_train_extra
from rulefuse.training.recipes import load_recipe

Device = Literal["auto", "cpu", "cuda"]
PathLike = str | os.PathLike[str]

_CPU = Runtime()
# Of a training's progress.
_PRIOR_SHARE = 0.15


class Bot:
    """Never changes: `train`, `rename` and the like give a new one. Safe to share between threads."""

    def __init__(
        self,
        contents: Contents,
        rules: RuleSet | None = None,
        runtime: Runtime = _CPU,
        revision: int = 1,
        model_number: int = 1,
    ) -> None:
        """`rules` are the contents' own, where the caller has compiled them already."""
        self.contents = contents
        self.settings = validated(ProjectSettings, contents.stated_settings)
        self.examples = distinct(contents.examples)
        self.rules = rules or contents.compile()
        self.model = next((model for model in contents.models if model.key == INTENT_MODEL), None)
        self._runtime, self._revision, self._model_number = runtime, revision, model_number
        self._loaded: IntentModel | None = None

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        language: str | None = None,
        device: Device = "auto",
        threads: int = 1,
        **reading: Any,
    ) -> "Bot":
        """A bot's folder or zip, or any file that can be imported, with the import's options as `reading`."""
        contents = read_bot(*read_source(Path(path)), language=language, **reading)
        contents = replace(contents, language=language or contents.language)
        bot = cls(contents, runtime=choose_runtime(device, threads))
        bot.classify("")  # A model that does not load fails here, and not at the first message.
        return bot

    @property
    def intents(self) -> list[str]:
        return sorted(self.classifier.intents)

    @property
    def skipped(self) -> list[Skipped]:
        """What the file held that was not taken, and why."""
        return self.contents.skipped

    @cached_property
    def conversations(self) -> Conversations:
        return current(self.contents.conversations, self.examples, self.contents.messages)

    @cached_property
    def classifier(self) -> Classifier:
        model = self._loaded or (IntentModel.load(self.model.files, self._runtime) if self.model else None)
        if model and self.settings.instant_learning:
            model = model.refitted(self.examples)
        taught = frozenset(example.intent for example in self.examples if example.intent is not None)
        number = self._model_number if model else None
        return Classifier(
            self.rules, model, taught, self.settings, self._revision, number, self.contents.responses
        )

    @overload
    def classify(self, text: str, **options: Any) -> Answer: ...
    @overload
    def classify(self, text: Iterable[str], **options: Any) -> list[Answer]: ...
    def classify(self, text: str | Iterable[str], **options: Any) -> Answer | list[Answer]:
        """One message, or many. The options are those of `/classify`."""
        query = validated(Query, options) if options else PLAIN
        answers = self.classifier.classify(checked_texts(text), query)
        return answers[0] if isinstance(text, str) else answers

    def train(
        self,
        recipe: str = "default",
        *,
        seed: int = 0,
        encoder: PathLike | None = None,
        progress: Progress = no_progress,
        device: Device = "auto",
        threads: int | None = None,
    ) -> "Bot":
        """This bot with a new model. `progress` is called with the share done and the stage."""
        tests = of_tests(self.examples, self.conversations)
        talks = [turns for name, turns in self.conversations.items() if name not in tests]
        share = 1 - _PRIOR_SHARE * bool(talks)
        bot = self._trained(
            recipe, seed, encoder, lambda done, stage: progress(share * done, stage), device, threads
        )
        if talks:
            bot = bot._with_prior(
                talks, seed, threads, lambda done, stage: progress(share + _PRIOR_SHARE * done, stage)
            )
        if bot.model and bot.tests:
            bot.model.info["test_accuracy"] = quick_report(bot.classifier, bot._examples(None)).accuracy
        return bot

    def _trained(
        self,
        recipe: str,
        seed: int,
        encoder: PathLike | None,
        progress: Progress,
        device: Device,
        threads: int | None,
    ) -> "Bot":
        named = str(Path(encoder).resolve()) if isinstance(encoder, os.PathLike) else encoder
        request = validated(TrainRequest, {"recipe": recipe, "seed": seed, "encoder": named})
        chosen = load_recipe(recipe)
        require_train_extra()
        from rulefuse.training.train import train

        trained = train(
            self.examples,
            list(dict.fromkeys(self.contents.messages)),
            self.rules,
            chosen,
            seed=request.seed,
            encoder=request.encoder,
            device=device,
            threads=threads or training_threads(),
            progress=progress,
        )
        info: dict[str, Any] = {**request.model_dump(), "test_accuracy": None, "report": trained.report}
        others = [model for model in self.contents.models if model.key != INTENT_MODEL]
        return self._with(self.rules, models=[StoredModel(INTENT_MODEL, info, trained.files), *others])

    def _with_prior(
        self, talks: list[Sequence[Utterance]], seed: int, threads: int | None, progress: Progress
    ) -> "Bot":
        from rulefuse.sequences.prior import train_prior

        assert self.model
        threads = threads or training_threads()
        prior = train_prior(
            talks, self.classifier, self.examples, seed=seed, threads=threads, progress=progress
        )
        info = self.model.info | {"report": self.model.info["report"] | {"prior": prior.report}}
        model = StoredModel(INTENT_MODEL, info, extended(self.model.files, prior.files))
        return self._with(self.rules, models=[model if m is self.model else m for m in self.contents.models])

    def learn(self, examples: PathLike | Iterable[Example]) -> "Bot":
        """This bot with those examples too, and its head refitted to them. It takes no training.

        A text that was an example of another intent becomes one of the new intent alone.
        """
        if self.model is None or (model := self.classifier.model) is None:
            raise InvalidInput("The bot has no model to learn with. Train it first.")
        new = self._examples(examples)
        texts, pairs = {e.text for e in new}, {(e.text, e.intent) for e in new}
        kept = [e for e in self.examples if e.text not in texts or (e.text, e.intent) in pairs]
        model = model.refitted(merged := distinct(kept + new))
        stored = replace(self.model, files=model.stored_in(self.model.files))
        models = [stored if other is self.model else other for other in self.contents.models]
        bot = self._with(self.rules, examples=merged, models=models)
        bot._loaded = model
        return bot

    @property
    def training(self) -> TrainRequest:
        """How the model was trained, or the defaults."""
        return TrainRequest.model_validate(self.model.info if self.model else {}, extra="ignore")

    @property
    def tests(self) -> list[Example]:
        return [example for example in self.examples if example.test]

    def evaluate(
        self,
        examples: PathLike | Iterable[Example] | None = None,
        *,
        folds: int | None = None,
        threshold: float | None = None,
        progress: Progress = no_progress,
        **reading: Any,
    ) -> Evaluation:
        """Scores the answers on a file's examples, on those given, by `folds`, or else on the tests."""
        if reading and not isinstance(examples, str | os.PathLike):
            raise InvalidInput(f"There is no option {min(reading)!r}, unless for reading a file of examples.")
        bot = self if threshold is None else self.configure(threshold=threshold)
        if folds is not None:
            if examples is not None:
                raise InvalidInput("Cross-validation uses the bot's own examples. Give examples or folds.")
            return bot.cross_validate(folds, progress=progress)
        chosen = self._examples(examples, **reading)
        if not chosen:
            raise InvalidInput(NO_TESTS)
        found = evaluate(bot.classifier, chosen, progress)
        return found if examples is None else replace(found, tested_on="given")

    def cross_validate(
        self,
        folds: int = 5,
        recipe: str | None = None,
        *,
        encoder: PathLike | None = None,
        progress: Progress = no_progress,
        device: Device = "auto",
        threads: int | None = None,
    ) -> Evaluation:
        """Trains once for each fold: unless a recipe is named, as the bot's model was trained."""
        how = TrainRequest(recipe=recipe) if recipe else self.training

        def train(examples: list[Example], step: Progress) -> Classifier:
            fold = self._with(self.rules, examples=examples)
            return fold._trained(
                how.recipe, how.seed, encoder or how.encoder, step, device, threads
            ).classifier

        found = cross_validate(self.examples, folds, how.seed, self.settings.language, train, progress)
        return replace(found, recipe=how.recipe)

    def compare(
        self,
        other: "Bot",
        examples: PathLike | Iterable[Example] | None = None,
        messages: Iterable[str] | None = None,
        *,
        progress: Progress = no_progress,
    ) -> Comparison:
        """This bot as `a` and the other as `b`: by default on the tests and the messages of both."""
        tests = distinct(self.tests + other.tests) if examples is None else self._examples(examples)
        texts = (
            self.contents.messages + other.contents.messages if messages is None else checked_texts(messages)
        )
        return compare(self.classifier, other.classifier, tests, list(dict.fromkeys(texts)), progress)

    def split(self, share: float = 0.2, *, seed: int = 0) -> "Bot":
        """This bot with that share of each intent's examples set aside as tests."""
        chosen = set(split(self.examples, share, seed, self.settings.language).chosen)
        examples = [replace(e, test=True) if place in chosen else e for place, e in enumerate(self.examples)]
        return self._with(self.rules, examples=examples)

    def rename(self, old: str, new: str) -> "Bot":
        """This bot with the intent renamed everywhere, the model included. Onto another, it merges."""
        model = self.classifier.model
        # Where its examples were relabelled by hand, only the model still has the old name.
        if old not in self.classifier.intents and not (model and old in model.labels):
            raise NotFound(f"The bot has no intent {old!r}.")
        if fault := name_fault(new := new.strip()):
            raise InvalidInput(f"The new name {fault}.")
        return self._with(
            None,
            rules=Source(self.contents.rules).renamed({old: new}).text,
            conversations=renamed(self.contents.conversations, {old: new}),
            examples=distinct(replace(e, intent=new) if e.intent == old else e for e in self.examples),
            responses=responses.renamed(self.contents.responses, {old: new}),
            models=[
                replace(m, files=relabelled_bundle(m.files, {old: new})) if m.key == INTENT_MODEL else m
                for m in self.contents.models
            ],
        )

    def configure(self, **settings: Any) -> "Bot":
        """This bot with other settings, such as `threshold`."""
        language = settings.get("language", self.contents.language)
        compiled = self.rules if language == self.contents.language else None
        return self._with(compiled, settings=self.contents.settings | settings, language=language)

    def save(self, path: PathLike) -> None:
        """Writes the project zip, with its models, which `load` and a server's import both take."""
        check_zip_target(Path(path))
        write_whole(Path(path), write_bot(self.contents, "zip"))

    def _with(self, compiled: RuleSet | None, **changes: Any) -> "Bot":
        return Bot(
            replace(self.contents, **changes), compiled, self._runtime, self._revision, self._model_number
        )

    def _examples(self, examples: PathLike | Iterable[Example] | None, **reading: Any) -> list[Example]:
        if isinstance(examples, str | os.PathLike):
            source = read_source(Path(examples))
            read = read_bot(*source, language=self.settings.language, **reading)
            examples = in_turns(read.examples, read.conversations)
        if examples is None:
            return in_turns(self.tests, of_tests(self.examples, self.conversations))
        return checked_examples(examples)
