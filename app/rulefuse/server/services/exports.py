"""A whole project as a `Bot`, for export."""

from sqlalchemy.orm import Session

from rulefuse.formats.contents import Contents, StoredModel
from rulefuse.server.store import examples, files, messages, models, projects, revisions
from rulefuse.server.store.tables import MessageRow, ProjectRow


def as_bot(session: Session, project: ProjectRow, with_models: bool) -> Contents:
    settings = projects.settings_of(project)
    lists = revisions.list_digests(session, project, project.revision)
    return Contents(
        language=settings.language,
        settings=settings.model_dump(exclude={"language"}),
        rules=revisions.source(session, project, project.revision).text,
        lists={name: revisions.entries(session, digest) for name, digest in lists.items()},
        examples=examples.everything(session, project),
        # Kept traffic stays behind: in a file it would outlive its retention.
        messages=messages.texts(session, project, MessageRow.uploaded.is_(True)),
        models=[
            StoredModel(
                name,
                {**model.info, "stale": models.staleness(project, model)},
                files.read_all(session, model),
            )
            for name, model in models.live(session, project).items()
            if with_models
        ],
    )
