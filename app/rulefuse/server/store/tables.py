"""The schema. A change here needs a migration in `migrations/`. Times are seconds since the epoch."""

import secrets
import time
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    BigInteger,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Text,
    UniqueConstraint,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from rulefuse.data.answer import Origin
from rulefuse.data.artifacts import ModelKey, ModelKind
from rulefuse.data.example import ExampleOrigin

# Replicas cache by id, so an id must never be given out twice.
_FRESH_IDS = {"sqlite_autoincrement": True}
_HAS_FEEDBACK = text("feedback IS NOT NULL")


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: BigInteger().with_variant(Integer, "sqlite"),
        float: Double,
        str: Text,
        dict[str, Any]: JSON(none_as_null=True),
    }


def _owner(table: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(table, ondelete="CASCADE"), **options)


def _stamp() -> int:
    return secrets.randbits(40)  # Millions of them still sum within 64 bits.


class ProjectRow(Base):
    """`version` rises with every change that a replica must follow, `data_version` with the examples.

    `stamp` tells two changes apart that got the same version, one before a failover and one after.
    """

    __tablename__ = "projects"
    __table_args__ = _FRESH_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    settings: Mapped[dict[str, Any]]
    version: Mapped[int] = mapped_column(default=0)
    stamp: Mapped[int] = mapped_column(default=_stamp, onupdate=_stamp, server_default="0")
    revision: Mapped[int] = mapped_column(default=0)
    data_version: Mapped[int] = mapped_column(default=0)
    edited_at: Mapped[float] = mapped_column(default=0.0)
    train_asked_at: Mapped[float] = mapped_column(default=0.0)
    created_at: Mapped[float] = mapped_column(default=time.time)


class RevisionRow(Base):
    """A state of the rules and lists that compiled. Revision 0, the empty project, has no row."""

    __tablename__ = "revisions"
    __table_args__ = (UniqueConstraint("project_id", "number"), _FRESH_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = _owner("projects.id")
    number: Mapped[int]
    summary: Mapped[str]
    key: Mapped[str]
    rules: Mapped[int]
    created_at: Mapped[float] = mapped_column(default=time.time)


class PushRow(Base):
    """What the last push left: its revisions, and `hashes` of the settings and examples.

    `digests` are of the folder's files, and `pulled` is the folder's note of its last pull.
    """

    __tablename__ = "pushes"

    project_id: Mapped[int] = _owner("projects.id", primary_key=True)
    rules_revision: Mapped[int]
    lists_revision: Mapped[int]
    hashes: Mapped[bytes]
    digests: Mapped[dict[str, Any]]
    pulled: Mapped[dict[str, Any] | None]


class ExampleRow(Base):
    __tablename__ = "examples"
    __table_args__ = (
        UniqueConstraint("project_id", "digest"),
        Index(None, "project_id", "intent"),
        _FRESH_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = _owner("projects.id")
    digest: Mapped[str]
    text: Mapped[str]
    intent: Mapped[str | None]
    test: Mapped[bool]
    entities: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON(none_as_null=True))
    origin: Mapped[ExampleOrigin] = mapped_column(Text, server_default="written")
    # The digest of the real message that it was made from. It stays when the text is edited.
    message: Mapped[str | None]


class ResponseRow(Base):
    __tablename__ = "responses"

    project_id: Mapped[int] = _owner("projects.id", primary_key=True)
    intent: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]


class MessageRow(Base):
    """An unlabelled message. Those kept from traffic expire; uploaded ones do not."""

    __tablename__ = "messages"
    __table_args__ = (
        UniqueConstraint("project_id", "digest"),
        Index(None, "project_id", "seen_at"),
        Index(
            "ix_messages_feedback", "project_id", sqlite_where=_HAS_FEEDBACK, postgresql_where=_HAS_FEEDBACK
        ),
        _FRESH_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = _owner("projects.id")
    digest: Mapped[str]
    text: Mapped[str]
    uploaded: Mapped[bool]
    times: Mapped[int]
    seen_at: Mapped[float]
    # The answer that was last served. `source` is None if there was none, as for an upload.
    intent: Mapped[str | None]
    confidence: Mapped[float | None]
    source: Mapped[Origin | None] = mapped_column(Text)
    # The chatbot's latest: `right`, and the `intent` that it suggests, if any.
    feedback: Mapped[dict[str, Any] | None]


class TurnRow(Base):
    """One use of a kept message by a user or in a conversation. `digest` is the message's."""

    __tablename__ = "turns"
    __table_args__ = (
        Index(None, "project_id", "digest"),
        Index(None, "project_id", "user"),
        Index(None, "project_id", "conversation"),
        Index(None, "project_id", "seen_at"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = _owner("projects.id")
    digest: Mapped[str]
    user: Mapped[str | None]
    conversation: Mapped[str | None]
    intent: Mapped[str | None]
    seen_at: Mapped[float]


class UtteranceRow(Base):
    """A turn of an imported conversation, in the order of `id`. `digest` is its text's, if any."""

    __tablename__ = "utterances"
    __table_args__ = (Index(None, "project_id", "conversation"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = _owner("projects.id")
    conversation: Mapped[str]
    digest: Mapped[str | None]
    intent: Mapped[str | None]
    labelled: Mapped[bool]


class ErasureRow(Base):
    """Stops a replica from storing what it had buffered before an erasure. `digest` is the user's."""

    __tablename__ = "erasures"

    project_id: Mapped[int] = _owner("projects.id", primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    erased_at: Mapped[float]


class AnswerCountRow(Base):
    """`hour` counts from the epoch. `outcome` is `rule`, `model`, a fallback's reason, or `intent:NAME`."""

    __tablename__ = "answer_counts"

    project_id: Mapped[int] = _owner("projects.id", primary_key=True)
    hour: Mapped[int] = mapped_column(primary_key=True)
    outcome: Mapped[str] = mapped_column(primary_key=True)
    total: Mapped[int]


class QualityRow(Base):
    """The figures measured on the labelled samples. They held up to the project's `version`."""

    __tablename__ = "quality"

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = _owner("projects.id", index=True)
    version: Mapped[int]
    model: Mapped[int | None]
    figures: Mapped[dict[str, Any]]
    measured_at: Mapped[float] = mapped_column(default=time.time)


class ModelRow(Base):
    """A version of the intent model or of a named sequence model."""

    __tablename__ = "models"
    __table_args__ = (UniqueConstraint("project_id", "name", "number"), _FRESH_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = _owner("projects.id")
    kind: Mapped[ModelKind] = mapped_column(Text, server_default="intent")
    name: Mapped[str]
    number: Mapped[int]
    job_order: Mapped[int]
    revision: Mapped[int]
    data_version: Mapped[int]
    size: Mapped[int]
    info: Mapped[dict[str, Any]]
    held_back: Mapped[str | None]
    active: Mapped[bool] = mapped_column(default=False)
    activated_at: Mapped[float | None]
    created_at: Mapped[float] = mapped_column(default=time.time)

    @property
    def key(self) -> ModelKey:
        return ModelKey(self.kind, self.name)


class JobRow(Base):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "project_id", "status"), Index(None, "status"), _FRESH_IDS)

    order: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True)
    project_id: Mapped[int] = _owner("projects.id")
    kind: Mapped[str]
    key: Mapped[str]
    status: Mapped[str] = mapped_column(default="queued")
    turn: Mapped[int | None]
    progress: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str | None]
    error: Mapped[str | None]
    created_at: Mapped[float] = mapped_column(default=time.time)
    finished_at: Mapped[float | None]
    fault: Mapped[dict[str, Any] | None]
    result: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)


class JobTotalRow(Base):
    """Counts that outlive pruning, so that every replica reports the same ever-rising figures."""

    __tablename__ = "job_totals"

    kind: Mapped[str] = mapped_column(primary_key=True)
    status: Mapped[str] = mapped_column(primary_key=True)
    total: Mapped[int]


class KeyRow(Base):
    __tablename__ = "keys"

    id: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    project_id: Mapped[int | None] = _owner("projects.id")
    name: Mapped[str | None]
    revoked: Mapped[bool] = mapped_column(default=False)
    expires_at: Mapped[float | None]
    created_at: Mapped[float] = mapped_column(default=time.time)


class WorkerRow(Base):
    """A heartbeat. `beat` is None once the worker has left."""

    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    beat: Mapped[int | None]
    queues: Mapped[str] = mapped_column(server_default="")


class BlobRow(Base):
    __tablename__ = "blobs"

    digest: Mapped[str] = mapped_column(primary_key=True)


class BlobPartRow(Base):
    __tablename__ = "blob_parts"

    digest: Mapped[str] = _owner("blobs.digest", primary_key=True)
    part: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class FileRow(Base):
    """Names a blob for one owner: a revision, a model, or a job that has not ended."""

    __tablename__ = "files"

    id: Mapped[int] = mapped_column(primary_key=True)
    revision_id: Mapped[int | None] = _owner("revisions.id", index=True)
    model_id: Mapped[int | None] = _owner("models.id", index=True)
    job_order: Mapped[int | None] = _owner("jobs.order", index=True)
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(ForeignKey("blobs.digest"), index=True)
