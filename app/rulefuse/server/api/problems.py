"""Errors as RFC 9457 problem documents."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from rulefuse import errors
from rulefuse.data.validation import invalid

MEDIA_TYPE = "application/problem+json"
EXPECTED = (errors.RulefuseError, HTTPException, RequestValidationError, ValidationError, ClientDisconnect)

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}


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
            return _document(error.status, error.message, error.details)
        case ClientDisconnect():
            return Response(status_code=499)  # For the log: nobody reads it.
        case HTTPException():
            return _document(error.status_code, error.detail, headers=error.headers)
        case RequestValidationError() | ValidationError():
            return problem(invalid(error.errors()))
    return _document(
        500, "Something went wrong in the server. Its log has more, under this reply's X-Request-ID."
    )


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
