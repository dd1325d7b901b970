"""Examples keep their entity marks, and a model has a kind."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # Only columns are added: on SQLite, rebuilding a table would delete the rows that refer to it.
    op.add_column("examples", sa.Column("entities", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("models", sa.Column("kind", sa.Text(), nullable=False, server_default="intent"))
    op.execute("UPDATE models SET kind = 'sequence' WHERE name <> ''")
