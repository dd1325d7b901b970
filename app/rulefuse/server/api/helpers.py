"""Hands heavy requests to helper processes, which run the same routes, one request at a time.

A helper shares no interpreter with `/classify`, and can be killed when its client leaves. It keeps its last
project loaded, and ends when it has been idle for a while, which gives its memory back.
"""

import asyncio
import multiprocessing
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from anyio import CapacityLimiter, to_thread
from starlette.types import Receive, Scope, Send

from rulefuse.errors import Overloaded, Unavailable
from rulefuse.server.api.body import unless_abandoned
from rulefuse.server.api.heavy import Offload
from rulefuse.server.api.service import Service
from rulefuse.server.services.fair_limiter import FairLimiter
from rulefuse.server.settings import Settings

# Two, so that a project's long request does not stop its editors' checks.
EACH_PROJECT, PROCESSES = 2, 6
WAITING_EACH_PROJECT, WAITING = 30, 120
IDLE_SECONDS = 60
# An editor that checks as one types leaves many short requests. Finishing those keeps their helper warm.
GRACE_SECONDS = 1

Main = Callable[[Any, Settings], None]

_REQUEST = (
    "type",
    "asgi",
    "http_version",
    "method",
    "scheme",
    "path",
    "root_path",
    "query_string",
    "headers",
)


class _Helper:
    def __init__(self, main: Main, settings: Settings) -> None:
        # A fork server imports the code once, and then starts a helper in milliseconds. macOS's own
        # libraries are not safe to fork.
        context: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
        context.set_forkserver_preload([main.__module__])
        os.environ["PYTHONSAFEPATH"] = "1"  # Or it would import from the working directory.
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=main, args=(theirs, settings), daemon=True)
        with theirs:
            self.process.start()
        self.project: str | None = None
        self.retirement: asyncio.TimerHandle | None = None

    def ask(self, request: dict[str, Any], body: bytes) -> None:
        self.pipe.send(request)
        self.pipe.send_bytes(body)

    def kill(self) -> None:
        if self.process.is_alive():  # Or its id may by now be another process's.
            self.process.kill()


class Helpers:
    """`main` is what a helper runs, given its end of the pipe and the settings."""

    def __init__(self, service: Service, main: Main) -> None:
        self._service, self._main = service, main
        self._limiter = FairLimiter(EACH_PROJECT, PROCESSES)
        self._threads = CapacityLimiter(PROCESSES)
        self._idle: list[_Helper] = []

    async def answer(self, offload: Offload, scope: Scope, receive: Receive, send: Send) -> None:
        lane, takers = (offload.project, offload.serving), self._limiter.takers
        if takers[lane] >= EACH_PROJECT + WAITING_EACH_PROJECT or takers.total() >= PROCESSES + WAITING:
            raise Overloaded("Too many checks, imports and reviews are waiting. Try again shortly.")

        async def in_turn() -> None:
            async with self._service.replica.link.guard(), self._limiter.take(lane):
                if offload.project and not offload.serving:
                    await self._service.message_buffer.flush(offload.project)
                await self._relay(offload, scope, send)

        await unless_abandoned(receive, in_turn(), GRACE_SECONDS)

    async def _relay(self, offload: Offload, scope: Scope, send: Send) -> None:
        service, helper = self._service, None
        request = {name: scope[name] for name in _REQUEST}
        request["state"] = {"id": scope["state"]["id"], "project": offload.project}
        try:
            helper = self._warm(offload.project) or await self._thread(_Helper, self._main, service.settings)
            await self._thread(helper.ask, request, scope["state"].pop("body"))
            while True:
                message = await self._thread(helper.pipe.recv)
                if message["type"] == "http.response.start":
                    if offload.project and not offload.serving and scope["method"] != "GET":
                        with suppress(Unavailable):  # The write is saved, and must be acknowledged.
                            await service.replica.sync(offload.project)
                elif not message.get("more_body"):
                    break
                await send(message)
        except BaseException as error:
            if helper:
                helper.kill()
            if isinstance(error, EOFError | OSError):
                raise Unavailable(
                    "The process that had this request stopped, most likely for lack of memory or disk. "
                    "If this was a write, it may have been saved."
                ) from error
            raise
        helper.project = offload.project
        helper.retirement = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire, helper)
        self._idle.append(helper)
        for answer in message.pop("answers"):
            service.record(*answer)
        await send(message)

    def _warm(self, project: str | None) -> _Helper | None:
        while self._idle:
            helper = next((h for h in self._idle if h.project == project), self._idle[-1])
            self._idle.remove(helper)
            if helper.retirement:
                helper.retirement.cancel()
            if helper.process.is_alive():
                return helper
        return None

    def _retire(self, helper: _Helper) -> None:
        self._idle.remove(helper)
        helper.kill()

    async def _thread(self, work: Callable[..., Any], *arguments: Any) -> Any:
        return await to_thread.run_sync(work, *arguments, abandon_on_cancel=True, limiter=self._threads)
