"""Examples keep their entity marks, a model has a kind, and answers are counted."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # Only columns and tables are added: on SQLite, rebuilding a table would delete the rows that refer to it.
    op.add_column("examples", sa.Column("entities", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("models", sa.Column("kind", sa.Text(), nullable=False, server_default="intent"))
    op.execute("UPDATE models SET kind = 'sequence' WHERE name <> ''")
    whole = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.add_column("projects", sa.Column("stamp", whole, nullable=False, server_default="0"))
    op.add_column("workers", sa.Column("queues", sa.Text(), nullable=False, server_default=""))
    op.add_column("jobs", sa.Column("turn", whole, nullable=True))
    op.create_index("ix_jobs_status", "jobs", ["status"])
    op.create_table(
        "answer_counts",
        sa.Column("project_id", whole, sa.ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("hour", whole, primary_key=True),
        sa.Column("outcome", sa.Text(), primary_key=True),
        sa.Column("total", whole, nullable=False),
    )
