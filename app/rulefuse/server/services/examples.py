"""Changes of many examples at once, and what an author should hear about after one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy.orm import Session

from rulefuse.data.example import Example, distinct
from rulefuse.quality.splits import Split, split
from rulefuse.server.store import examples, models, projects
from rulefuse.server.store.tables import ProjectRow


@dataclass(frozen=True)
class Conflicting:
    """A text that stands under several intents."""

    text: str
    intents: list[str | None]


def conflicts(session: Session, project: ProjectRow, texts: Iterable[str]) -> list[Conflicting]:
    return [Conflicting(*found) for found in examples.conflicts(session, project, texts).items()]


def untrained_intents(session: Session, project: ProjectRow) -> list[str]:
    """Those with examples that the live model cannot answer. Until a training, only their rules do."""
    known = models.live_labels(session, project)
    if known is None or projects.settings_of(project).instant_learning:
        return []
    return sorted(examples.taught(session, project).difference(known))


def change(
    session: Session, project: ProjectRow, chosen: Mapping[int, Example], fields: Mapping[str, Any]
) -> tuple[int, int]:
    """How many changed, and how many of those thereby merged with another."""
    changes = {i: new for i, old in chosen.items() if (new := replace(old, **fields)) != old}
    return len(changes), examples.rewrite(session, project, changes)


def take_over(session: Session, project: ProjectRow, given: list[Example]) -> None:
    """Moves the stored examples of these texts to the intent that they have here."""
    given = distinct(given)
    intents = {example.text: example.intent for example in given}
    wanted = {(example.text, example.intent) for example in given}
    stored = examples.with_texts(session, project, intents)
    moved = {
        i: replace(e, intent=intents[e.text]) for i, e in stored.items() if (e.text, e.intent) not in wanted
    }
    examples.rewrite(session, project, moved)


def set_aside(session: Session, project: ProjectRow, share: float, seed: int) -> Split:
    """Here `chosen` has ids."""
    stored = examples.by_id(session, project)
    ids = list(stored)
    found = split(list(stored.values()), share, seed, projects.settings_of(project).language)
    chosen = [ids[place] for place in found.chosen]
    change(session, project, {i: stored[i] for i in chosen}, {"test": True})
    return replace(found, chosen=chosen)
