"""The intents' responses. They are no part of a revision or a model, so an edit needs no compile."""

from collections.abc import Mapping

from sqlalchemy import bindparam, delete, insert, select
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.errors import InvalidInput
from rulefuse.server.store.tables import ProjectRow, ResponseRow


def everything(session: Session, project: ProjectRow) -> dict[str, str]:
    query = select(ResponseRow.intent, ResponseRow.text).filter_by(project_id=project.id)
    return dict(sorted((intent, text) for intent, text in session.execute(query)))


def store(session: Session, project: ProjectRow, responses: Mapping[str, str]) -> None:
    """Makes these the project's only ones."""
    if (size := sum(map(len, responses.values()))) > limits.RESPONSES_CHARS:
        raise InvalidInput(
            f"The responses would have {size:,} characters; a project may hold {limits.RESPONSES_CHARS:,}."
        )
    held, connection = everything(session, project), session.connection()
    if stale := [{"stale": intent} for intent, text in held.items() if responses.get(intent) != text]:
        connection.execute(
            delete(ResponseRow).filter_by(project_id=project.id, intent=bindparam("stale")), stale
        )
    new = [{"intent": intent, "text": text} for intent, text in responses.items() if held.get(intent) != text]
    if new:
        connection.execute(insert(ResponseRow).values(project_id=project.id), new)
    if stale or new:
        project.version += 1
