"""Field types that many requests share."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Depends, Header, Path, Query, Request, params
from fastapi.dependencies.utils import get_flat_params
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from rulefuse.data.wording import SLUG
from rulefuse.errors import InvalidInput

_MOST_FIELDS = 50
_LARGEST_ID = 2**53


class Body(BaseModel):
    """A misspelt field is an error, not a default."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _few_fields(cls, data: object) -> object:
        """Pydantic would describe every unknown field, which takes far more memory than sending it did."""
        if isinstance(data, dict) and len(data) > _MOST_FIELDS:
            raise ValueError(f"has {len(data):,} fields, most of them unknown")
        return data


def example(*bodies: dict[str, Any]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": list(bodies)})


def remarks(description: str) -> Any:
    """A list in a reply that is left out when it is empty."""
    return Field([], description=description, exclude_if=lambda value: not value)


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


Id = Annotated[int, Field(ge=0, le=_LARGEST_ID)]

Slug = Annotated[str, StringConstraints(pattern=SLUG)]
ProjectName = Annotated[str, Path(pattern=SLUG, examples=["default"])]
Number = Annotated[int, Path(ge=0, le=_LARGEST_ID, examples=[1])]
Limit = Annotated[int, Query(ge=1, le=10_000)]
Offset = Annotated[int, Query(ge=0, le=_LARGEST_ID)]


async def _expected_revisions(
    if_match: Annotated[
        str | None, Header(description="The revision (ETag) that the edit is based on.")
    ] = None,
) -> list[int] | None:
    if if_match is None or if_match.strip() == "*":
        return None
    tags = [re.fullmatch(r'(?:W/)?"?([0-9]{1,15})"?', tag.strip()) for tag in if_match.split(",")]
    if not all(tags):
        raise InvalidInput('If-Match must name a revision as the ETag gives it, such as "7".')
    return [int(tag[1]) for tag in tags if tag]


IfMatch = Annotated[list[int] | None, Depends(_expected_revisions)]


async def only_known_parameters(request: Request) -> None:
    """A misspelt filter that was ignored would list, or delete, more than was meant."""
    declared = get_flat_params(request.scope["route"].dependant) if request.query_params else []
    known = sorted(field.alias for field in declared if isinstance(field.field_info, params.Query))
    for name in request.query_params:
        if name not in known:
            takes = ", ".join(known) or "none"
            raise InvalidInput(f"This route has no query parameter {name[:50]!r}. It takes {takes}.")


def etag(revision: int) -> dict[str, str]:
    return {"ETag": f'"{revision}"'}
