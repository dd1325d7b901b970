"""The process that runs one training or evaluation: `python -m rulefuse.server.jobs.train_job JOB`.

A process of its own, so that cancelling can kill it and all of its memory comes back.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, TypeVar

from sqlalchemy.orm import Session

from rulefuse.data.artifacts import Example, Files, Trained
from rulefuse.errors import BadBundle, TrainingError
from rulefuse.inference.decision import Classifier
from rulefuse.inference.model import IntentModel
from rulefuse.inference.runtime import Runtime
from rulefuse.quality import regression_check
from rulefuse.quality.evaluation import evaluate
from rulefuse.server.jobs.progress import Reporter, die_with_parent, patiently, reporting_failure
from rulefuse.server.jobs.requests import EvaluateRequest, SequenceRequest, TrainRequest
from rulefuse.server.logs import configure_logging
from rulefuse.server.settings import Settings, load_settings
from rulefuse.server.store import examples, files, jobs, messages, models, projects, revisions
from rulefuse.server.store.database import Database
from rulefuse.server.store.tables import JobRow, ProjectRow
from rulefuse.text.tokenizer import tokenize
from rulefuse.training.recipes import load_recipe

T = TypeVar("T")
Step = Callable[[Session, JobRow, ProjectRow], T]


@dataclass
class Run:
    settings: Settings
    database: Database
    job_id: str

    @property
    def options(self) -> dict[str, Any]:
        progress = Reporter(self.database, self.job_id)
        return {"device": self.settings.device, "threads": self.settings.train_threads, "progress": progress}

    def step(self, work: Step[T], write: bool = False) -> T:
        def attempt() -> T:
            with self.database.write() if write else self.database.read() as session:
                return work(session, *jobs.open_job(session, self.job_id, lock=write))

        return patiently(attempt)

    def classifier(self, session: Session, project: ProjectRow, bundle: Files | None) -> Classifier:
        model = IntentModel.load(bundle, Runtime("cpu", self.settings.train_threads)) if bundle else None
        rules = revisions.load(session, project).rules
        return Classifier(
            rules, model, examples.taught(session, project), projects.settings_of(project).threshold
        )

    def publish(
        self, name: str, trained: Trained, info: dict[str, Any], basis: ProjectRow, objection: str | None
    ) -> None:
        def write(session: Session, job: JobRow, project: ProjectRow) -> None:
            live = models.live(session, project).get(name)
            overtaken = live is not None and live.job_order > job.order
            reason = "A training that was started later is already live." if overtaken else objection
            model = models.add(
                session,
                project,
                name,
                files.put(session, trained.files),
                job_order=job.order,
                revision=basis.revision,
                data_version=basis.data_version,
                size=sum(map(len, trained.files.values())),
                info={**info, "report": trained.report},
                held_back=reason,
            )
            if reason is None:
                models.activate(session, project, model)
            models.prune(session, project, name, self.settings.keep_models)
            outcome = {"model": model.number, "activated": reason is None, "reason": reason}
            jobs.succeed(session, job, {**outcome, **model.info})

        self.step(write, write=True)


def train_intents(run: Run, body: bytes) -> None:
    request = TrainRequest.model_validate_json(body)
    basis, rules, labelled, unlabelled = run.step(
        lambda s, _, p: (p, revisions.load(s, p).rules, examples.everything(s, p), messages.texts(s, p))
    )
    _require_torch()
    from rulefuse.training.train import train

    def words(text: str) -> tuple[str, ...]:
        return tuple(token.word for token in tokenize(text, rules.language))

    # A test's words stay out of training even where they also stand as a message or an ordinary example.
    tests = [example for example in labelled if example.test]
    held_out = {words(example.text) for example in tests}
    trained = train(
        [example for example in labelled if not tests or words(example.text) not in held_out],
        [text for text in unlabelled if not tests or words(text) not in held_out],
        rules,
        load_recipe(request.recipe),
        seed=request.seed,
        encoder=request.encoder or run.settings.encoder,
        **run.options,
    )
    accuracy, objection = _try_on_tests(run, trained, tests) if tests else (None, None)
    run.publish(
        models.INTENTS, trained, {**request.model_dump(), "test_accuracy": accuracy}, basis, objection
    )


def train_sequence(run: Run, body: bytes) -> None:
    request = SequenceRequest.model_validate_json(body)
    _require_torch()
    from rulefuse.sequences.train import train_sequences

    trained = train_sequences(request.spec, **run.options)
    run.publish(request.name, trained, {"task": request.spec.task}, run.step(lambda s, j, p: p), None)


def evaluate_examples(run: Run, body: bytes) -> None:
    request = EvaluateRequest.model_validate_json(body)

    def load(session: Session, _: JobRow, project: ProjectRow) -> tuple[Classifier, dict[str, Any]]:
        if request.model is None:
            model = models.live(session, project).get(models.INTENTS)
        else:
            model = models.get(session, project, models.INTENTS, request.model)
        classifier = run.classifier(session, project, files.read_all(session, model) if model else None)
        return classifier, {"revision": project.revision, "model": model.number if model else None}

    classifier, about = run.step(load)
    report = evaluate(classifier, request.examples, Reporter(run.database, run.job_id))
    run.step(lambda session, job, _: jobs.succeed(session, job, {**about, **report}), write=True)


def _try_on_tests(run: Run, trained: Trained, tests: list[Example]) -> tuple[float, str | None]:
    def load(session: Session, _: JobRow, project: ProjectRow) -> tuple[Classifier, Classifier | None]:
        live = None
        if model := models.live(session, project).get(models.INTENTS):
            with suppress(BadBundle):  # Any model is better than one that does not load.
                live = run.classifier(session, project, files.read_all(session, model))
        return run.classifier(session, project, trained.files), live

    return regression_check.judge(*run.step(load), tests)


def _require_torch() -> None:
    if not all(map(find_spec, ("torch", "onnx"))):
        raise TrainingError(
            'This worker cannot train: install Rulefuse with its "train" extra (`pip install ".[train]"`) '
            "and restart it. Rules go on serving."
        )


def main(job_id: str) -> None:
    die_with_parent()
    settings = load_settings()
    configure_logging(settings.log_level)
    if hasattr(os, "nice"):
        os.nice(settings.train_nice)
    run = Run(settings, Database(settings.url), job_id)
    with reporting_failure(run.database, job_id):
        kind, body = run.step(lambda session, job, _: (job.kind, jobs.request(session, job)))
        {"train": train_intents, "sequence": train_sequence, "evaluate": evaluate_examples}[kind](run, body)


if __name__ == "__main__":
    main(sys.argv[1])
