"""Named files over content-addressed blobs: what many revisions or models share is stored once."""

from collections.abc import Mapping
from hashlib import sha256
from io import BytesIO

from sqlalchemy import delete, exists, insert, select
from sqlalchemy.orm import Session

from rulefuse.data.artifacts import Files
from rulefuse.errors import BadBundle
from rulefuse.server.store.database import upsert
from rulefuse.server.store.tables import BlobPartRow, BlobRow, FileRow, JobRow, ModelRow, RevisionRow

# Drivers copy a value several times on its way, so a model travels in parts.
PART_BYTES = 2 * 2**20

Owner = RevisionRow | ModelRow | JobRow
Digests = Mapping[str, str]


def digest_of(data: bytes) -> str:
    return sha256(data).hexdigest()


def put(session: Session, files: Files) -> dict[str, str]:
    """Stores the contents; `link` them in the same transaction, or they are swept away."""
    digests = {name: digest_of(data) for name, data in files.items()}
    for name, digest in sorted(digests.items(), key=lambda item: item[1]):
        held = select(BlobRow.digest).where(BlobRow.digest == digest).with_for_update(read=True)
        claim = upsert(session, BlobRow).values(digest=digest).on_conflict_do_nothing()
        if session.scalar(held) or not session.scalar(claim.returning(BlobRow.digest)):
            if _intact(session, digest):
                continue
            session.execute(delete(BlobPartRow).where(BlobPartRow.digest == digest))
        data = files[name]
        for part, start in enumerate(range(0, len(data), PART_BYTES)):
            session.execute(
                insert(BlobPartRow),
                {"digest": digest, "part": part, "data": data[start : start + PART_BYTES]},
            )
    return digests


def link(session: Session, owner: Owner, digests: Digests) -> None:
    column, key = _place(owner)
    if digests:
        session.execute(insert(FileRow), [{column: key, "name": n, "digest": d} for n, d in digests.items()])


def unlink(session: Session, owner: Owner, prefix: str = "") -> None:
    column, key = _place(owner)
    session.execute(delete(FileRow).filter_by(**{column: key}).where(FileRow.name.startswith(prefix)))


def listing(session: Session, owner: Owner) -> dict[str, str]:
    column, key = _place(owner)
    rows = session.execute(
        select(FileRow.name, FileRow.digest).filter_by(**{column: key}).order_by(FileRow.id)
    )
    return dict(rows.all())


def read(session: Session, digest: str) -> bytes:
    content = BytesIO()
    while part := session.scalar(
        select(BlobPartRow.data).filter_by(digest=digest, part=-(-content.tell() // PART_BYTES))
    ):
        content.write(part)
    data = content.getvalue()
    if digest_of(data) != digest:
        raise BadBundle("A stored file is corrupt: its checksum does not match.")
    return data


def read_all(session: Session, owner: Owner) -> dict[str, bytes]:
    return {name: read(session, digest) for name, digest in listing(session, owner).items()}


def sweep(session: Session) -> bool:
    """Deletes some blobs that nothing names, except those that a writer holds. False if there were none."""
    unnamed = select(BlobRow.digest).where(~exists().where(FileRow.digest == BlobRow.digest))
    doomed = session.scalars(unnamed.limit(1000).with_for_update(skip_locked=True)).all()
    session.execute(delete(BlobRow).where(BlobRow.digest.in_(doomed), BlobRow.digest.in_(unnamed)))
    return bool(doomed)


def _intact(session: Session, digest: str) -> bool:
    """Checked so that retraining repairs a corrupt shared file instead of inheriting it."""
    try:
        read(session, digest)
    except BadBundle:
        return False
    return True


def _place(owner: Owner) -> tuple[str, int]:
    if isinstance(owner, JobRow):
        return "job_order", owner.order
    return "model_id" if isinstance(owner, ModelRow) else "revision_id", owner.id
