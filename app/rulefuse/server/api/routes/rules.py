"""The rule file, and single rules in it."""

from typing import Annotated, Literal, Self

from fastapi import Depends, Header, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field, model_validator
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.answer import ENTITY_MODES
from rulefuse.data.validation import UNSTORABLE, Name
from rulefuse.errors import InvalidInput
from rulefuse.formats.decode import decode
from rulefuse.patterns import Mode, Rule, Source
from rulefuse.patterns.syntax.merge import Clash, merge_rules
from rulefuse.server.api.access import PROJECT, Caller, guarded
from rulefuse.server.api.fields import Body, Id, IfMatch, Number, ProjectName, etag, example, remarks
from rulefuse.server.api.routes.jobs import MAY_TAKE_LONG
from rulefuse.server.api.service import Server
from rulefuse.server.services.edits import PutRule, RemoveRule, ReplaceRules
from rulefuse.server.store import examples, revisions
from rulefuse.server.store.tables import ProjectRow

router = guarded("author", "rules", PROJECT)
edits = guarded("author", "rules", PROJECT, light=True)

_EXAMPLE = "@ask = what is | show | list\n\n[airfare]\n^ @ask .{0,5} (airfare | /fares?/)\nhint: cheapest\n"
RULE_FILE = {"requestBody": {"content": {"text/plain": {"schema": {"type": "string"}, "example": _EXAMPLE}}}}


class RuleBody(Body):
    model_config = example({"intent": "greet", "pattern": "^ (hello | hi) $", "mode": "decide"})

    intent: Name | None = Field(None, description="Null only for an `entity` or `lookup` rule.")
    pattern: str = Field(min_length=1)
    mode: Mode = "decide"

    @model_validator(mode="after")
    def _intent_fits_mode(self) -> Self:
        if (self.intent is None) != (self.mode in ENTITY_MODES):
            raise ValueError("An entity or lookup rule belongs to no intent, and every other rule needs one.")
        return self


class Revised(BaseModel):
    revision: int
    warnings: list[str] = remarks("What the edit does that may not have been meant.")


class MergeBody(Body):
    model_config = example({"base": 0, "text": "[bye]\ngoodbye\n"})

    base: Id | str = Field(description="The revision that the edit started from, or its text.")
    text: str
    renamed: dict[Name, Name] = Field(
        {},
        max_length=limits.RULES,
        description="Intents that either side has renamed, where you know of any.",
    )


class MergedRules(Revised):
    text: str
    conflicts: list[Clash] = Field(description="Rules that both sides changed. There, `text` has yours.")


class RuleSaved(Revised):
    id: int


class RuleFile(Revised):
    text: str
    rules: list[Rule]
    definitions: dict[str, str]

    @classmethod
    def of(cls, revision: int, source: Source) -> Self:
        return cls(
            revision=revision, text=source.text, rules=list(source.rules()), definitions=source.definitions()
        )


async def _rule_text(request: Request, service: Server) -> str:
    body = await request.body()
    if "json" in request.headers.get("content-type", "") or "multipart" in request.headers.get(
        "content-type", ""
    ):
        raise InvalidInput("Send the rule file itself as text/plain: with curl, `--data-binary @FILE`.")
    text = await service.compute(lambda: decode(body))
    # `curl -d @FILE` drops line ends. What is left often starts with #, and would empty the project.
    if "form-urlencoded" in request.headers.get("content-type", "") and text and "\n" not in text:
        raise InvalidInput(
            "The rule file has lost its line ends: with curl, use `--data-binary @FILE`, not `-d`."
        )
    return text


RuleText = Annotated[str, Depends(_rule_text)]


@router.get("/rules", response_model=RuleFile, responses={200: {"content": {"text/plain": {}}}})
async def get_rules(
    project: ProjectName,
    service: Server,
    format: Literal["text", "json"] | None = None,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
) -> Response:
    """The rule file as text; as JSON with `Accept: application/json` or `?format=json`."""
    number, source = await service.read(
        project, lambda s, row: (row.revision, revisions.source(s, row, row.revision))
    )
    headers = {**etag(number), "Vary": "Accept"}
    if format == "json" or (format is None and "application/json" in accept):
        body = RuleFile.of(number, source).model_dump_json()
        return Response(body, headers=headers, media_type="application/json")
    return PlainTextResponse(source.text, headers=headers)


@edits.put("/rules", openapi_extra=RULE_FILE, responses=MAY_TAKE_LONG)
async def put_rules(
    project: ProjectName, text: RuleText, service: Server, key: Caller, expected: IfMatch
) -> Revised:
    """Replaces the rule file, and answers once it is live. Unchanged rules keep their ids."""
    return Revised(**await service.edit(project, key, ReplaceRules(text=text), expected))


@edits.post("/rules", status_code=201, responses=MAY_TAKE_LONG)
async def add_rule(
    project: ProjectName, body: RuleBody, service: Server, key: Caller, expected: IfMatch
) -> RuleSaved:
    """Safe to repeat: a rule that is there already gives its id."""
    return RuleSaved(**await service.edit(project, key, PutRule(id=None, **body.model_dump()), expected))


@router.post("/rules/merge")
async def merge_rule_file(project: ProjectName, body: MergeBody, service: Server) -> MergedRules:
    """Your edit on top of the live rules. Nothing is stored: PUT `text`, with `revision` as If-Match."""
    if UNSTORABLE.search(f"{body.base}{body.text}"):
        raise InvalidInput("The rule file holds characters that are not text. Save it as UTF-8.")

    def read(session: Session, row: ProjectRow) -> tuple[int, str, str, frozenset[str]]:
        base = body.base if isinstance(body.base, str) else revisions.source(session, row, body.base).text
        live = revisions.source(session, row, row.revision).text
        return row.revision, base, live, examples.taught(session, row)

    revision, base, live, taught = await service.read(project, read)
    merged = merge_rules(base, body.text, live, body.renamed, taught)
    return MergedRules(revision=revision, text=merged.text, conflicts=merged.conflicts)


@edits.put("/rules/{id}", responses=MAY_TAKE_LONG)
async def change_rule(
    project: ProjectName, id: Number, body: RuleBody, service: Server, key: Caller, expected: IfMatch
) -> RuleSaved:
    return RuleSaved(**await service.edit(project, key, PutRule(id=id, **body.model_dump()), expected))


@edits.delete("/rules/{id}", responses=MAY_TAKE_LONG)
async def delete_rule(
    project: ProjectName, id: Number, service: Server, key: Caller, expected: IfMatch
) -> Revised:
    return Revised(**await service.edit(project, key, RemoveRule(id=id), expected))
