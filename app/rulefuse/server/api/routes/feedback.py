"""What a chatbot says of the answers that it got."""

from pydantic import BaseModel, Field

from rulefuse import limits
from rulefuse.data.traffic import Served
from rulefuse.data.validation import CallerId, Name, StoredText
from rulefuse.errors import Overloaded
from rulefuse.server.api import metrics
from rulefuse.server.api.access import Caller, guarded, served
from rulefuse.server.api.fields import Body, Slug, example
from rulefuse.server.api.service import Server
from rulefuse.server.store import messages

router = guarded("classify", "classify", body_limit=limits.FEEDBACK_BODY_BYTES)


class Verdict(Body):
    right: bool = Field(description="Whether the answer was right.")
    intent: Name | None = Field(None, description="The right intent, if it is known. Null is out of scope.")

    def to_json(self) -> dict[str, object]:
        """An `intent` that was left out suggests nothing, which a null would."""
        return self.model_dump(include={"right", "intent"}, exclude_unset=True)


class Feedback(Verdict):
    model_config = example({"text": "what does a seat to Boston cost", "right": False, "intent": "airfare"})

    text: StoredText
    project: Slug | None = Field(None, description="By default the key's project, else `default`.")
    user: CallerId | None = Field(None, description="Your id for the sender, by which they can be erased.")


class Received(BaseModel):
    project: str


@router.post("/feedback")
async def give_feedback(body: Feedback, service: Server, key: Caller) -> Received:
    """Puts the message first in the inbox, with your suggestion. It teaches nothing until it is labelled.

    It is kept as traffic is, masked and for `retention_days`, also if `keep_messages` is off.
    """
    project = (await served(service, key, body.project)).name
    if service.feedback.takers[project] >= limits.QUEUED_FEEDBACK:
        raise Overloaded("Too much feedback is waiting to be stored. Try again shortly.")
    message = Served(body.text, user=body.user)
    async with service.feedback.take(project):
        await service.message_buffer.flush(project)
        await service.write(project, lambda s, row: messages.add_feedback(s, row, message, body.to_json()))
    metrics.feedback(project, str(body.right).lower()).inc()
    return Received(project=project)
