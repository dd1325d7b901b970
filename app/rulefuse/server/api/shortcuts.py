"""Calls the handlers of single messages directly. FastAPI's routing and injection cost more than rules do."""

import re
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from starlette.types import Receive, Scope

from rulefuse import limits
from rulefuse.data.wording import SLUG
from rulefuse.server.api.access import PROJECT, admit
from rulefuse.server.api.body import parse_json
from rulefuse.server.api.routes.classify import ClassifyRequest, classify
from rulefuse.server.api.routes.rasa import parse
from rulefuse.server.api.service import Service

Handler = Callable[[Service, Scope, Receive], Awaitable[Response]]

_PARSE = "/model/parse"
_PROJECT_PARSE = re.compile(f"/projects/(?P<project>{SLUG.strip('^$')}){_PARSE}")


def shortcut(path: str, scope: Scope) -> tuple[str, Handler] | None:
    """The route's template and handler. As a router does, it puts the path's parameters into `scope`."""
    if scope["method"] != "POST":
        return None
    if path == "/classify" and not scope["query_string"]:
        return path, _classify
    if path == _PARSE:
        return path, _parse
    if found := _PROJECT_PARSE.fullmatch(path):
        scope["path_params"] = found.groupdict()
        return PROJECT + _PARSE, _parse
    return None


async def _classify(service: Service, scope: Scope, receive: Receive) -> Response:
    key, body = await admit(service, scope, receive, "classify", limits.CLASSIFY_BODY_BYTES)
    return await classify(ClassifyRequest.model_validate(parse_json(body)), service, key)


async def _parse(service: Service, scope: Scope, receive: Receive) -> Response:
    request = Request(scope, receive)
    return await parse(request, service, request.query_params.get("token"))
