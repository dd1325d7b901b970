"""Help with annotating entities: the names in use, and what the live rules and model would annotate."""

from pydantic import BaseModel, Field

from rulefuse.data.answer import Entity
from rulefuse.data.query import PLAIN, Query
from rulefuse.data.validation import MessageText, Name
from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import Body, ProjectName, example
from rulefuse.server.api.service import Server
from rulefuse.server.services.summaries import MarkedEntity, annotated_entities

router = guarded("author", "examples", PROJECT)

GUESSED = 100


class MarkedEntities(BaseModel):
    entities: list[MarkedEntity]


class Unmarked(Body):
    text: MessageText
    intent: Name | None = None


class GuessBody(Body):
    model_config = example({"examples": [{"text": "show fares to Denver", "intent": "airfare"}]})

    examples: list[Unmarked] = Field(max_length=GUESSED, fail_fast=True)


class Guesses(BaseModel):
    entities: list[list[Entity]] = Field(description="For each example, in order.")


@router.get("/entities")
async def list_entities(project: ProjectName, service: Server) -> MarkedEntities:
    """The entities that the examples annotate, the commonest first."""
    return MarkedEntities(entities=await service.read(project, annotated_entities))


@router.post("/entities/guess", response_model_exclude_none=True)
async def guess_entities(project: ProjectName, body: GuessBody, service: Server) -> Guesses:
    """As `/classify` would find them, given the intent. The texts are neither counted nor kept."""
    classifier = (await service.replica.current(project)).classifier

    def guess(unannotated: Unmarked) -> list[Entity]:
        known = unannotated.intent is not None and unannotated.intent in classifier.intents
        query = Query(intents=[str(unannotated.intent)]) if known else PLAIN
        return classifier.classify([unannotated.text], query)[0].entities

    return Guesses(entities=list(map(guess, body.examples)))
