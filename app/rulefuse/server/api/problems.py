"""Errors as RFC 9457 problem documents. The only place where an error gets its status."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from rulefuse import errors

MEDIA_TYPE = "application/problem+json"
EXPECTED = (errors.RulefuseError, HTTPException, RequestValidationError, ValidationError, ClientDisconnect)

_STATUS: dict[type, int] = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.StaleRevision: 412,
    errors.TooLarge: 413,
    errors.InvalidInput: 422,
    errors.TrainingError: 422,
    errors.Overloaded: 429,
    errors.Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}
_SHOWN_FAULTS = 20


class ProblemDocument(BaseModel):
    """`errors` lists `{line, column, message}` for rules, and `{field, message}` for a malformed request."""

    model_config = ConfigDict(extra="allow")

    type: str
    title: str
    status: int
    detail: str


def problem(error: Exception) -> Response:
    match error:
        case errors.RulefuseError():
            status = next((_STATUS[cls] for cls in type(error).__mro__ if cls in _STATUS), 500)
            return _document(status, error.message, error.details)
        case ClientDisconnect():
            return Response(status_code=499)  # For the log: nobody reads it.
        case HTTPException():
            return _document(error.status_code, error.detail, headers=error.headers)
        case RequestValidationError() | ValidationError():
            faults = _faults(error.errors()[:_SHOWN_FAULTS])
            return _document(
                422, "; ".join(f"{f['field']}: {f['message']}" for f in faults), {"errors": faults}
            )
    return _document(
        500, "Something went wrong in the server. Its log has more, under this reply's X-Request-ID."
    )


def _faults(raw: Sequence[Any]) -> list[dict[str, str]]:
    """Without the input, which may be huge or hold a key."""
    faults = []
    for fault in raw:
        if fault["type"] == "json_invalid":
            faults.append({"field": "body", "message": f"not valid JSON ({fault['ctx']['error']})"})
        else:
            place = fault["loc"][1:] if fault["loc"][:1] == ("body",) else fault["loc"]
            field = ".".join(str(part)[:100] for part in place) or "body"
            faults.append({"field": field, "message": fault["msg"].removeprefix("Value error, ")})
    return faults


def _document(
    status: int,
    detail: str,
    members: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    # The standard library's encoder, because it escapes the lone surrogates that an error may quote.
    return Response(
        json.dumps({**(members or {}), **body}), status, headers or _HEADERS.get(status), MEDIA_TYPE
    )
