"""Around every request: an id, a log line, a latency figure. And the short cut to `POST /classify`."""

import os
import re
from itertools import count
from time import perf_counter

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rulefuse import limits
from rulefuse.server.api.access import bearer, check_size, parse_json
from rulefuse.server.api.problems import EXPECTED, problem
from rulefuse.server.api.routes.classify import ClassifyRequest, classify_json
from rulefuse.server.api.service import Service
from rulefuse.server.logs import log

_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}


class Middleware:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service
        self._prefix, self._counter = os.urandom(6).hex().encode(), count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = perf_counter()
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if request_id is None or not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%s-%x" % (self._prefix, next(self._counter))
        status = 0

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = (b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message.get("headers", ()), *added]
            await send(message)

        direct = scope["path"] == "/classify" and scope["method"] == "POST"
        try:
            await (
                self._classify(headers, receive, stamped) if direct else self._app(scope, receive, stamped)
            )
        except Exception as error:
            if not isinstance(error, EXPECTED):
                log.exception("request failed", request_id=request_id.decode())
            if not status:
                await problem(error)(scope, receive, stamped)

        # The route's template, not the URL: a query string may hold a key, and a path users' text.
        route = "/classify" if direct else getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._service.request_log.note(request_id, route, method, status, perf_counter() - started)

    async def _classify(self, headers: dict[bytes, bytes], receive: Receive, send: Send) -> None:
        """What the route does, without FastAPI's routing and injection, which cost more than the rules do."""
        key = await self._service.authenticate(bearer(headers.get(b"authorization", b"").decode("latin-1")))
        check_size(int(headers.get(b"content-length", 0)), limits.CLASSIFY_BODY_BYTES)
        body = bytearray()
        while True:
            message = await receive()
            if message["type"] != "http.request":
                raise ClientDisconnect
            body += message.get("body", b"")
            check_size(len(body), limits.CLASSIFY_BODY_BYTES)
            if not message.get("more_body"):
                break
        reply = await classify_json(ClassifyRequest.model_validate(parse_json(body)), self._service, key)
        described = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(reply))]
        await send({"type": "http.response.start", "status": 200, "headers": described})
        await send({"type": "http.response.body", "body": reply})
