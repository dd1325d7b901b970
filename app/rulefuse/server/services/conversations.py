"""All of a project's conversations: the imported ones, and then those kept from traffic."""

from sqlalchemy.orm import Session

from rulefuse.data.conversation import Conversations, Utterance, free_name
from rulefuse.server.store import turns
from rulefuse.server.store.tables import ProjectRow


def with_traffic(
    session: Session, project: ProjectRow, imported: Conversations
) -> dict[str, list[Utterance]]:
    """An unlabelled turn has the intent that was served."""
    found = {name: list(said) for name, said in imported.items()}
    for name, kept in turns.conversations(session, project).items():
        found[free_name(name, found)] = [Utterance(turn.text, turn.intent, turn.labelled) for turn in kept]
    return found
