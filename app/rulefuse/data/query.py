"""The options of a classification."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field

from rulefuse import limits
from rulefuse.data.answer import Answer
from rulefuse.data.validation import CallerId, MessageText, Name, TopK


@dataclass(frozen=True, slots=True)
class Turn:
    """An earlier message of a conversation. An intent of None is a fallback."""

    intent: Name | None
    text: MessageText | None = None


def _as_turn(item: object) -> object:
    if item is None or isinstance(item, str):
        return {"intent": item}
    if isinstance(item, dict | Turn):
        return item
    if isinstance(item, Answer):
        return {"intent": item.intent, "text": item.text}
    raise ValueError("must be an intent's name, null, or an object with `text` and `intent`")


HistoryItem = Annotated[Turn, BeforeValidator(_as_turn, json_schema_input_type=Name | Turn | None)]


def _in_the_calendar(now: datetime) -> datetime:
    # At the calendar's ends, a time cannot be moved to another zone.
    if not 1000 <= now.year <= 9000:
        raise ValueError("must lie in the years 1000 to 9000")
    return now


def _distinct(names: list[str]) -> list[str]:
    # Every text of a batch goes through them, so there must be no more than the project has.
    return list(dict.fromkeys(names))


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    intents: Annotated[list[Name], Field(fail_fast=True), AfterValidator(_distinct)] | None = Field(
        None, description="Only these intents are in the running."
    )
    history: list[HistoryItem] | None = Field(
        None,
        fail_fast=True,
        max_length=limits.HISTORY_TURNS,
        description="The conversation so far, oldest first: intents' names, null for a fallback, or objects "
        "with `text` and `intent`. `[]` is its start. Without it, the message is read alone.",
    )
    expect: list[Name] | None = Field(
        None,
        fail_fast=True,
        max_length=100,
        description="The entities that the bot has just asked for, so that a bare answer fills one.",
    )
    now: Annotated[AwareDatetime, AfterValidator(_in_the_calendar)] | None = Field(
        None,
        description="An ISO time with its offset, which `tomorrow` counts from. By default, the present.",
    )
    threshold: float | None = Field(
        None, ge=0, le=1, description="The least confidence of an answer. By default the project's."
    )
    multiple: bool = Field(False, description="Adds `parts`, one for each request in the message.")
    top_k: TopK = 5
    explain: bool = Field(False, description="Adds `explanation`. On a server, it needs an author's key.")
    keep: bool = Field(True, description="If false, the message is not kept, whatever the project's setting.")
    user: CallerId | None = Field(None, description="Your id for the sender, by which they can be erased.")
    conversation: CallerId | None = Field(None, description="Your id for the conversation.")


PLAIN = Query()
