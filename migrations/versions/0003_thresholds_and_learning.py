"""A threshold is compared with the confidence shown."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from rulefuse.data.example import Example, Mark
from rulefuse.data.settings import FORMAT_2_DEFAULT_THRESHOLD, threshold_from_format_2
from rulefuse.server.store.examples import fingerprint

revision = "0003"
down_revision = "0002"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    # Only add columns and tables: on SQLite, rebuilding a table would delete the rows that refer to it.
    _convert_settings()
    _convert_reports()
    op.add_column("examples", sa.Column("origin", sa.Text, nullable=False, server_default="written"))
    _add_turns()
    _add_utterances()
    _add_pushes()
    _trim_examples()
    _trim_messages()
    _add_feedback_and_quality()
    _add_responses()


def _project_id(table: str) -> sa.Column[int]:
    owner = sa.ForeignKey("projects.id", name=op.f(f"fk_{table}_project_id"), ondelete="CASCADE")
    return sa.Column("project_id", INTEGER, owner, nullable=False)


def _add_turns() -> None:
    op.add_column("messages", sa.Column("intent", sa.Text()))
    op.add_column("messages", sa.Column("confidence", sa.Double()))
    op.add_column("messages", sa.Column("source", sa.Text()))
    op.add_column("examples", sa.Column("message", sa.Text()))
    op.create_table(
        "turns",
        sa.Column("id", INTEGER, nullable=False),
        _project_id("turns"),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("user", sa.Text()),
        sa.Column("conversation", sa.Text()),
        sa.Column("intent", sa.Text()),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_turns")),
    )
    for column in ("digest", "user", "conversation", "seen_at"):
        op.create_index(op.f(f"ix_turns_project_id_{column}"), "turns", ["project_id", column])
    op.create_table(
        "erasures",
        _project_id("erasures"),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("erased_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "digest", name=op.f("pk_erasures")),
    )


def _add_pushes() -> None:
    """Of an earlier push only its revision is known."""
    pushes = op.create_table(
        "pushes",
        _project_id("pushes"),
        sa.Column("rules_revision", INTEGER, nullable=False),
        sa.Column("lists_revision", INTEGER, nullable=False),
        sa.Column("hashes", sa.LargeBinary(), nullable=False),
        sa.Column("digests", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("pulled", sa.JSON(none_as_null=True)),
        sa.PrimaryKeyConstraint("project_id", name=op.f("pk_pushes")),
    )
    last = "SELECT project_id, max(number) FROM revisions WHERE summary = 'Push' GROUP BY project_id"
    for project, number in op.get_bind().execute(sa.text(last)).all():
        row = {"project_id": project, "rules_revision": number, "lists_revision": number}
        op.bulk_insert(pushes, [row | {"hashes": b"", "digests": {}}])


def _table(name: str, *columns: sa.ColumnClause[Any]) -> sa.TableClause:
    return sa.table(name, *map(sa.column, ("id", "project_id", "digest", "text")), *columns)


def _untrimmed(table: sa.TableClause) -> list[sa.Row[Any]]:
    with op.get_bind().execute(sa.select(table).order_by(table.c.id)) as rows:
        return [row for row in rows if row.text.strip() not in (row.text, "")]


def _twin(table: sa.TableClause, row: sa.Row[Any], digest: str) -> sa.Row[Any] | None:
    """The row that has the trimmed text already. It takes the place of `row`."""
    twin = op.get_bind().execute(sa.select(table).filter_by(project_id=row.project_id, digest=digest)).first()
    if twin:
        op.execute(table.delete().filter_by(id=row.id))
    return twin


def _trim_examples() -> None:
    entities = sa.column("entities", sa.JSON(none_as_null=True))
    table = _table("examples", sa.column("intent"), sa.column("test", sa.Boolean), entities)

    def example(row: sa.Row[Any]) -> Example:
        return Example(row.text, row.intent, row.test, tuple(Mark(**mark) for mark in row.entities or ()))

    for row in _untrimmed(table):
        trimmed = example(row).trimmed()
        digest = fingerprint(trimmed.text, trimmed.intent)
        if twin := _twin(table, row, digest):
            trimmed = trimmed.updated(example(twin))
        values = {"text": trimmed.text, "test": trimmed.test, "entities": trimmed.to_json().get("entities")}
        op.execute(table.update().filter_by(id=(twin or row).id).values(digest=digest, **values))


def _trim_messages() -> None:
    table = _table("messages", sa.column("uploaded", sa.Boolean), sa.column("times"), sa.column("seen_at"))
    for row in _untrimmed(table):
        values = {"text": row.text.strip(), "digest": fingerprint(row.text.strip())}
        if twin := _twin(table, row, values["digest"]):
            values |= {
                "uploaded": row.uploaded or twin.uploaded,
                "times": row.times + twin.times,
                "seen_at": max(row.seen_at, twin.seen_at),
            }
        op.execute(table.update().filter_by(id=(twin or row).id).values(values))


def _add_feedback_and_quality() -> None:
    op.add_column("messages", sa.Column("feedback", sa.JSON(none_as_null=True)))
    given = sa.text("feedback IS NOT NULL")
    op.create_index(
        "ix_messages_feedback", "messages", ["project_id"], sqlite_where=given, postgresql_where=given
    )
    op.create_table(
        "quality",
        sa.Column("id", INTEGER, nullable=False),
        _project_id("quality"),
        sa.Column("version", INTEGER, nullable=False),
        sa.Column("model", INTEGER),
        sa.Column("figures", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("measured_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_quality")),
    )
    op.create_index(op.f("ix_quality_project_id"), "quality", ["project_id"])


def _add_responses() -> None:
    op.create_table(
        "responses",
        _project_id("responses"),
        sa.Column("intent", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "intent", name=op.f("pk_responses")),
    )


def _add_utterances() -> None:
    op.create_table(
        "utterances",
        sa.Column("id", INTEGER, nullable=False),
        _project_id("utterances"),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text()),
        sa.Column("intent", sa.Text()),
        sa.Column("labelled", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_utterances")),
    )
    op.create_index(
        op.f("ix_utterances_project_id_conversation"), "utterances", ["project_id", "conversation"]
    )


def _convert_settings() -> None:
    """A project that relied on the old default gets that converted too, since its model was fitted to it."""
    projects = sa.table("projects", sa.column("id"), sa.column("settings", sa.JSON))
    connection = op.get_bind()
    for project, settings in connection.execute(sa.select(projects)).all():
        settings["threshold"] = threshold_from_format_2(settings.get("threshold", FORMAT_2_DEFAULT_THRESHOLD))
        connection.execute(projects.update().where(projects.c.id == project).values(settings=settings))


def _convert_reports() -> None:
    """The console offers the thresholds of a stored evaluation's curve as the project's."""
    jobs = sa.table("jobs", sa.column("id"), sa.column("kind"), sa.column("result", sa.JSON))
    connection = op.get_bind()
    reporting = sa.select(jobs.c.id).where(
        jobs.c.kind.in_(["evaluate", "compare"]), jobs.c.result.is_not(None)
    )
    for job in connection.scalars(reporting).all():
        result: dict[str, Any] = connection.execute(sa.select(jobs.c.result).filter_by(id=job)).scalar_one()
        for report in filter(None, (result, result.get("a"), result.get("b"))):
            for row in (report, *report.get("thresholds", ())):
                if "threshold" in row:
                    row["threshold"] = threshold_from_format_2(row["threshold"])
        connection.execute(jobs.update().where(jobs.c.id == job).values(result=result))
