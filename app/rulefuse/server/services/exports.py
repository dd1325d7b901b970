"""A whole project as its contents, for export, or as a `Bot`, for a job."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from sqlalchemy.orm import Session

from rulefuse.bot import Bot
from rulefuse.data.conversation import in_turns
from rulefuse.formats.contents import Contents, StoredModel
from rulefuse.formats.write import stream_examples
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.server.services.conversations import with_traffic
from rulefuse.server.store import (
    conversations,
    examples,
    files,
    messages,
    models,
    projects,
    responses,
    revisions,
)
from rulefuse.server.store.database import Database
from rulefuse.server.store.tables import MessageRow, ModelRow, ProjectRow


def as_contents(session: Session, project: ProjectRow, with_models: bool) -> Contents:
    settings = projects.settings_of(project)
    lists = revisions.list_digests(session, project, project.revision)
    stored = examples.everything(session, project)
    return Contents(
        language=settings.language,
        settings=settings.model_dump(exclude={"language"}),
        rules=revisions.source(session, project, project.revision).text,
        lists={name: revisions.entries(session, digest) for name, digest in lists.items()},
        examples=stored,
        conversations=conversations.everything(session, project, stored),
        responses=responses.everything(session, project),
        # Kept traffic stays behind: in a file it would outlive its retention.
        messages=messages.texts(session, project, MessageRow.uploaded.is_(True)),
        models=[
            StoredModel(
                key,
                {**model.info, "stale": models.staleness(project, model)},
                files.read_all(session, model),
            )
            for key, model in models.live(session, project).items()
            if with_models
        ],
    )


def streamed(database: Database, name: str, format: Literal["jsonl", "csv"]) -> Iterator[bytes]:
    """The examples as they stood at one moment, in constant memory unless some are turns."""
    with database.read() as session:
        project = projects.get(session, name)
        if conversations.count_turns(session, project):
            stored = examples.everything(session, project)
            rows = in_turns(stored, conversations.everything(session, project, stored))
            yield from stream_examples(lambda: [rows], format)
        else:
            yield from stream_examples(lambda: examples.in_batches(session, project), format)


def as_bot(session: Session, project: ProjectRow, model: ModelRow | None, runtime: Runtime) -> Bot:
    """With that version of the intent model, and with the kept traffic too, which training learns from."""
    contents = as_contents(session, project, with_models=False)
    contents = replace(
        contents,
        conversations=with_traffic(session, project, contents.conversations),
        messages=messages.texts(session, project),
        models=[StoredModel(model.key, model.info, files.read_all(session, model))] if model else [],
    )
    rules = revisions.load(session, project).rules
    return Bot(contents, rules, runtime, project.revision, model.number if model else 0)
