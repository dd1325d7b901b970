"""A threshold is compared with the confidence shown."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from rulefuse.data.settings import FORMAT_2_DEFAULT_THRESHOLD, threshold_from_format_2

revision = "0003"
down_revision = "0002"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    # Only add columns and tables: on SQLite, rebuilding a table would delete the rows that refer to it.
    _convert_settings()
    _convert_reports()
    op.add_column("examples", sa.Column("origin", sa.Text, nullable=False, server_default="written"))
    _add_turns()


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
