"""A bot in this process: load, classify, train, evaluate, save. The server's jobs run on it too."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, overload

from rulefuse.data.answer import Answer
from rulefuse.data.artifacts import INTENT_MODEL, Progress, no_progress
from rulefuse.data.example import Example, distinct
from rulefuse.data.query import PLAIN, Query
from rulefuse.data.reports import Evaluation
from rulefuse.data.settings import ProjectSettings
from rulefuse.data.training import TrainRequest, training_threads
from rulefuse.data.validation import checked_examples, checked_texts, validated
from rulefuse.errors import InvalidInput
from rulefuse.formats.contents import Contents, Skipped, StoredModel
from rulefuse.formats.disk import read_source, write_whole
from rulefuse.formats.read import read_bot
from rulefuse.formats.write import write_bot
from rulefuse.inference.decision import Classifier
from rulefuse.inference.model import IntentModel
from rulefuse.inference.runtime import Runtime, choose_runtime
from rulefuse.patterns import RuleSet
from rulefuse.quality.evaluation import evaluate
from rulefuse.training.extra import require_train_extra
from rulefuse.training.recipes import load_recipe

Device = Literal["auto", "cpu", "cuda"]
PathLike = str | os.PathLike[str]

_CPU = Runtime()


class Bot:
    """Never changes: `train` gives a new one. Safe to share between threads."""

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
        language = {"language": contents.language} if contents.language else {}
        self.settings = validated(ProjectSettings, contents.settings | language)
        self.examples = distinct(contents.examples)
        self.rules = rules or contents.compile()
        self.model = next((model for model in contents.models if model.key == INTENT_MODEL), None)
        self._runtime, self._revision, self._model_number = runtime, revision, model_number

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
    def classifier(self) -> Classifier:
        model = IntentModel.load(self.model.files, self._runtime) if self.model else None
        taught = frozenset(example.intent for example in self.examples if example.intent is not None)
        number = self._model_number if model else None
        return Classifier(self.rules, model, taught, self.settings, self._revision, number)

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
        contents = replace(self.contents, models=[StoredModel(INTENT_MODEL, info, trained.files), *others])
        bot = Bot(contents, self.rules, self._runtime, self._revision)
        if bot.tests:
            info["test_accuracy"] = bot.evaluate().accuracy
        return bot

    @property
    def tests(self) -> list[Example]:
        return [example for example in self.examples if example.test]

    def evaluate(
        self,
        examples: PathLike | Iterable[Example] | None = None,
        *,
        progress: Progress = no_progress,
        **reading: Any,
    ) -> Evaluation:
        """Scores the answers on a file's examples, on those given, or else on the bot's test examples."""
        if isinstance(examples, str | os.PathLike):
            source = read_source(Path(examples))
            examples = read_bot(*source, language=self.settings.language, **reading).examples
        chosen = self.tests if examples is None else checked_examples(examples)
        if not chosen:
            raise InvalidInput("Give examples to evaluate on, or mark some of the bot's examples as tests.")
        return evaluate(self.classifier, chosen, progress)

    def save(self, path: PathLike) -> None:
        """Writes the project zip, with its models, which `load` and a server's import both take."""
        write_whole(Path(path), write_bot(self.contents, "zip"))
