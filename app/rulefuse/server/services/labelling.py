"""What a label makes of a message."""

from collections.abc import Collection

from sqlalchemy.orm import Session

from rulefuse.data.example import Example, ExampleOrigin
from rulefuse.quality.inbox import sampled
from rulefuse.server.services.examples import take_over
from rulefuse.server.store import examples, messages
from rulefuse.server.store.tables import MessageRow, ProjectRow


def origin_of(session: Session, project: ProjectRow, ids: list[int]) -> ExampleOrigin:
    """A random pick is a sample only if it was labelled by itself, and so not for its likeness to others."""
    message = session.get(MessageRow, ids[0]) if len(set(ids)) == 1 else None
    # Most texts are never picked, which shows without reading the others.
    if message is None or not sampled([message.text]):
        return "traffic"
    waiting = (row.text for row in messages.unlabelled(session, project) if not row.feedback)
    return "sample" if message.text in sampled(waiting) else "traffic"


def store(
    session: Session, project: ProjectRow, labelled: list[Example], disputed: Collection[str]
) -> tuple[int, list[Example]]:
    """How many examples are new, and those that had these texts before.

    A `disputed` text is in the inbox because its answer was called wrong, so its label replaces any other.
    """
    earlier = list(examples.with_texts(session, project, {example.text for example in labelled}).values())
    if earlier:
        take_over(session, project, [example for example in labelled if example.text in disputed])
    return examples.add(session, project, labelled), earlier
