"""What a label makes of a message."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from sqlalchemy.orm import Session

from rulefuse.data.example import Example, ExampleOrigin
from rulefuse.quality.inbox import picks, sampled
from rulefuse.server.services.examples import change
from rulefuse.server.store import examples, messages, projects
from rulefuse.server.store.tables import ExampleRow, MessageRow, ProjectRow
from rulefuse.training.data.held_out import words_of


def origin_of(session: Session, project: ProjectRow, ids: list[int]) -> ExampleOrigin:
    """A random pick is a sample only if it was labelled by itself, and so not for its likeness to others."""
    message = session.get(MessageRow, ids[0]) if len(set(ids)) == 1 else None
    # Most texts are never picked, which shows without reading the others.
    if message is None or not sampled([message.text]):
        return "traffic"
    waiting = ((row.text, bool(row.feedback)) for row in messages.unlabelled(session, project))
    return "sample" if message.text in picks(waiting) else "traffic"


def store(
    session: Session, project: ProjectRow, labelled: list[Example], disputed: Collection[str]
) -> tuple[int, list[Example]]:
    """How many examples are new, and those that had these texts or their words before.

    A `disputed` text is in the inbox because its answer was called wrong, so its label also goes to the
    examples with the same words. Words that several intents share, as follow-ups do, stay with them all.
    """
    earlier = examples.with_texts(session, project, {example.text for example in labelled})
    words = partial(words_of, language=projects.settings_of(project).language)
    intents = {own: e.intent for e in labelled if e.text in disputed and (own := words(e.text))}
    twins: dict[tuple[str, ...], dict[int, Example]] = defaultdict(dict)
    for row_id, example in (earlier | _candidates(session, project, intents)).items():
        if (own := words(example.text)) in intents:
            twins[own][row_id] = example
    for own, found in twins.items():
        if len({example.intent for example in found.values()}) == 1:
            earlier |= found
            change(session, project, found, {"intent": intents[own]})
    return examples.add(session, project, labelled), list(earlier.values())


def _candidates(
    session: Session, project: ProjectRow, wanted: Collection[tuple[str, ...]]
) -> dict[int, Example]:
    """Spares tokenizing all examples in the usual case. SQLite knows the case of ASCII letters only."""
    if len(wanted) == 1 and (plain := [w for own in wanted for w in own if w.isascii() and w.isalpha()]):
        return examples.by_id(session, project, ExampleRow.text.icontains(max(plain, key=len)))
    return examples.by_id(session, project) if wanted else {}
