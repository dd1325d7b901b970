"""The process that runs one training or evaluation: `python -m rulefuse.server.jobs.train_job JOB`.

A process of its own, so that cancelling can kill it and all of its memory comes back.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from sqlalchemy.orm import Session

from rulefuse.bot import Bot
from rulefuse.data.artifacts import INTENT_MODEL, ModelKey
from rulefuse.data.reports import Comparison, Evaluation
from rulefuse.data.training import TrainOrder
from rulefuse.errors import BadBundle
from rulefuse.formats.contents import StoredModel
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.server.jobs.progress import Reporter, die_with_parent, patiently, reporting_failure
from rulefuse.server.jobs.requests import CompareRequest, EvaluateRequest, SequenceRequest
from rulefuse.server.logs import configure_logging
from rulefuse.server.priority import give_way
from rulefuse.server.services.exports import as_bot
from rulefuse.server.services.training import objection_to, publish
from rulefuse.server.settings import Settings, load_settings
from rulefuse.server.store import jobs, messages, models, quotes
from rulefuse.server.store.database import Database
from rulefuse.server.store.tables import JobRow, ModelRow, ProjectRow
from rulefuse.training.extra import require_train_extra

T = TypeVar("T")
Step = Callable[[Session, JobRow, ProjectRow], T]

# As many as the inbox looks at: seconds of work for each model.
COMPARED_MESSAGES = 5_000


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

        return patiently(self.database, attempt)

    def bot(self, session: Session, project: ProjectRow, model: ModelRow | None) -> Bot:
        return as_bot(session, project, model, Runtime("cpu", self.settings.train_threads))

    def publish(self, trained: StoredModel, basis: ProjectRow, held_back: str | None = None) -> None:
        def write(session: Session, job: JobRow, project: ProjectRow) -> None:
            keep = self.settings.keep_models
            result = publish(session, job, project, trained, basis=basis, held_back=held_back, keep=keep)
            jobs.succeed(session, job, result)

        self.step(write, write=True)

    def succeed(self, report: Evaluation | Comparison) -> None:
        def write(session: Session, job: JobRow, project: ProjectRow) -> None:
            result = asdict(report)
            if result.get("tested_on") != "given":
                quotes.drop_deleted(session, project, result)  # Texts may have been erased while it ran.
            jobs.succeed(session, job, result)

        self.step(write, write=True)


def train_intents(run: Run, body: bytes) -> None:
    request = TrainOrder.model_validate_json(body)
    basis, bot = run.step(lambda session, _, project: (project, run.bot(session, project, None)))
    bot = bot.train(
        request.recipe, seed=request.seed, encoder=request.encoder or run.settings.encoder, **run.options
    )
    assert bot.model

    def live_bot(session: Session, _: JobRow, project: ProjectRow) -> Bot | None:
        with suppress(BadBundle):
            if model := models.live(session, project).get(INTENT_MODEL):
                return run.bot(session, project, model)
        return None

    checked = any(example.test or example.origin != "written" for example in bot.examples)
    held_back = objection_to(bot, run.step(live_bot)) if checked else None
    if not request.activate:
        held_back = held_back or "It was trained to be kept aside. Compare it, and activate it by hand."
    # The server's own default encoder is no part of the request, which `auto_train` repeats.
    info = bot.model.info | request.model_dump(exclude={"activate"})
    run.publish(replace(bot.model, info=info), basis, held_back)


def train_sequence(run: Run, body: bytes) -> None:
    request = SequenceRequest.model_validate_json(body)
    require_train_extra()
    from rulefuse.sequences.train import train_sequences

    trained = train_sequences(request.spec, **run.options)
    info = {"task": request.spec.task, "report": trained.report}
    run.publish(
        StoredModel(ModelKey("sequence", request.name), info, trained.files), run.step(lambda s, j, p: p)
    )


def evaluate_examples(run: Run, body: bytes) -> None:
    request = EvaluateRequest.model_validate_json(body)

    def load(session: Session, _: JobRow, project: ProjectRow) -> Bot:
        if request.model is None:
            return run.bot(session, project, models.live(session, project).get(INTENT_MODEL))
        return run.bot(session, project, models.get(session, project, INTENT_MODEL, request.model))

    bot = run.step(load)
    if request.threshold is not None:
        bot = bot.configure(threshold=request.threshold)
    if request.folds:
        encoder = (None if request.recipe else bot.training.encoder) or run.settings.encoder
        run.succeed(bot.cross_validate(request.folds, request.recipe, encoder=encoder, **run.options))
    else:
        run.succeed(bot.evaluate(request.examples, progress=Reporter(run.database, run.job_id)))


def compare_models(run: Run, body: bytes) -> None:
    request = CompareRequest.model_validate_json(body)

    def load(session: Session, _: JobRow, project: ProjectRow) -> tuple[Bot, Bot, list[str]]:
        a, b = (
            run.bot(session, project, models.get(session, project, INTENT_MODEL, n))
            for n in (request.a, request.b)
        )
        return a, b, [message.text for message in messages.newest(session, project, COMPARED_MESSAGES)]

    a, b, recent = run.step(load)
    run.succeed(a.compare(b, messages=recent, progress=Reporter(run.database, run.job_id)))


_RUNNERS = {
    "train": train_intents,
    "sequence": train_sequence,
    "evaluate": evaluate_examples,
    "compare": compare_models,
}


def main(job_id: str) -> None:
    die_with_parent()
    settings = load_settings()
    configure_logging(settings.log_level)
    give_way(settings.train_nice)
    run = Run(settings, Database(settings.url), job_id)
    with reporting_failure(run.database, job_id):
        kind, body = run.step(lambda session, job, _: (job.kind, jobs.request(session, job)))
        _RUNNERS[kind](run, body)


if __name__ == "__main__":
    main(sys.argv[1])
