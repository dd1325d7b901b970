"""The conversations that a project learns from."""

from itertools import islice

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse.data.conversation import Utterance
from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import Limit, Offset, ProjectName
from rulefuse.server.api.service import Server
from rulefuse.server.services.conversations import with_traffic
from rulefuse.server.store import conversations
from rulefuse.server.store.tables import ProjectRow

router = guarded("author", "conversations", f"{PROJECT}/conversations")


class Conversation(BaseModel):
    conversation: str
    turns: list[Utterance] = Field(
        description="A turn that is not `labelled` has the intent that was served."
    )


class Conversations(BaseModel):
    conversations: list[Conversation]
    total: int


@router.get("")
async def list_conversations(
    project: ProjectName, service: Server, limit: Limit = 100, offset: Offset = 0
) -> Conversations:
    """The imported ones, and then those kept from traffic, oldest first."""

    def read(session: Session, row: ProjectRow) -> dict[str, list[Utterance]]:
        return with_traffic(session, row, conversations.everything(session, row))

    found = await service.read(project, read)
    page = islice(found.items(), min(offset, len(found)), min(offset + limit, len(found)))
    listed = [Conversation(conversation=name, turns=turns) for name, turns in page]
    return Conversations(conversations=listed, total=len(found))


@router.delete("", status_code=204)
async def delete_conversations(project: ProjectName, service: Server) -> None:
    """Forgets the order of the imported conversations' turns. Their examples and messages stay."""
    await service.change(project, conversations.clear)
