"""Around every request: its path, an id, a log line, a latency figure."""

import os
import re
from itertools import count
from time import perf_counter

from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rulefuse.server.api.body import without_frames
from rulefuse.server.api.heavy import Offload
from rulefuse.server.api.helpers import Helpers
from rulefuse.server.api.problems import EXPECTED, problem
from rulefuse.server.api.service import Service
from rulefuse.server.api.shortcuts import shortcut
from rulefuse.server.logs import log

_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}


class Middleware:
    def __init__(self, app: ASGIApp, service: Service, helpers: Helpers, root_path: str) -> None:
        self._app, self._service, self._helpers, self._root = app, service, helpers, root_path
        self._prefix, self._counter = os.urandom(6).hex().encode(), count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = perf_counter()
        request_id = dict(scope["headers"]).get(b"x-request-id")
        if request_id is None or not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%s-%x" % (self._prefix, next(self._counter))
        scope["state"]["id"] = request_id
        status = 0

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = (b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message.get("headers", ()), *added]
            await send(message)

        path = self._own_path(scope)
        route, handler = shortcut(path, scope) or (None, None)
        try:
            try:
                if handler:
                    reply = await handler(self._service, scope, receive)
                    await reply(scope, receive, stamped)
                elif path:
                    await self._app(scope, receive, stamped)
                else:
                    # The console's links are relative, so they need the slash.
                    await RedirectResponse(f"{self._root}/")(scope, receive, stamped)
            except Offload as offload:
                without_frames(offload)
                route = route or scope["route"].path
                await self._helpers.answer(offload, route, scope, receive, stamped)
        except Exception as error:
            if not isinstance(error, EXPECTED):
                log.exception("request failed", request_id=request_id.decode())
            without_frames(error)
            if not status:
                await problem(error)(scope, receive, stamped)

        # The route's template, not the URL: a query string may hold a key, and a path users' text.
        route = route or getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._service.request_log.note(request_id, route, method, status, perf_counter() - started)

    def _own_path(self, scope: Scope) -> str:
        """The path below the root path, whether or not a proxy has taken that off.

        A last slash is ignored. Redirecting would repeat a key in the query string, perhaps over plain HTTP.
        """
        path: str = scope["path"]
        if self._root and f"{path}/".startswith(f"{self._root}/"):
            path = path.removeprefix(self._root)
        if len(path) > 1:
            path = path.removesuffix("/")
        scope["root_path"], scope["path"] = self._root, self._root + path
        return path
