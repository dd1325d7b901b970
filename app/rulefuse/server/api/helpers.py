"""Hands heavy requests to helper processes, which run the same routes, one request at a time.

A helper shares no interpreter with `/classify`, and can be killed when its client leaves. It keeps its last
project loaded, and ends when it has been idle for a while, which gives its memory back. A reply is taken from
it whole before any of it is sent, so a client that reads slowly holds a file, and no process.
"""

import asyncio
import multiprocessing
import os
import sys
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from starlette.types import Message, Receive, Scope, Send

from rulefuse.errors import Overloaded, Unavailable
from rulefuse.server.api.body import unless_abandoned
from rulefuse.server.api.heavy import Offload
from rulefuse.server.api.service import Service
from rulefuse.server.services.fair_limiter import FairLimiter
from rulefuse.server.settings import Settings

# Requests that run at once. Bots have as many places again, so they never wait for authors.
EACH_PROJECT, PROCESSES = 3, 8
# A bot's user is waiting, and is better served by a refusal than by a late answer.
BOT_WAIT_SECONDS = 5
# What the API process copies at a time, during which it cannot classify.
PART_BYTES = 256 * 2**10
# Of waiting bodies and unread replies, each of which counts as one part at least.
HELD_BYTES_EACH_PROJECT, HELD_BYTES = 256 * 2**20, 2**30
# Beyond this many idle helpers, another project takes over the one that has been idle longest.
KEPT_WARM = 4
IDLE_SECONDS = 120
# An editor that checks as one types leaves many short requests. Finishing those keeps their helper warm.
GRACE_SECONDS = 1

T = TypeVar("T")
Main = Callable[[Any, Settings], None]

_BUSY = "Too many large requests are waiting. Try again shortly."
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
        self.routes: set[str] = set()  # Those that have run for the project, and may have filled caches.
        self.retirement: asyncio.TimerHandle | None = None

    def responds(self) -> bool:
        """Whether it can take a request. The fork server reports a helper's death only some time after."""
        with suppress(EOFError, OSError):
            self.pipe.send(None)
            return bool(self.pipe.recv())
        return False

    def ask(self, scope: Scope, reply: IO[bytes]) -> tuple[Message, list[Any]]:
        """Writes the reply's body to `reply`. Returns its head, and the answers that are to be recorded."""
        self.pipe.send({name: scope[name] for name in _REQUEST} | {"state": {"id": scope["state"]["id"]}})
        self.pipe.send_bytes(scope["state"].pop("body"))
        head = self.pipe.recv()
        while True:
            part = self.pipe.recv()
            reply.write(part["body"])
            if not part.get("more_body"):
                return head, part["answers"]

    def kill(self) -> None:
        if self.process.is_alive():  # Or its id may by now be another process's.
            self.process.kill()


class Helpers:
    """`main` is what a helper runs, given its end of the pipe and the settings."""

    def __init__(self, service: Service, main: Main) -> None:
        self._service, self._main = service, main
        self._places = {serving: FairLimiter(EACH_PROJECT, PROCESSES) for serving in (False, True)}
        # One request at a time for each route of a project: the second then finds the first one's caches.
        self._turns = FairLimiter(1, sys.maxsize)
        self._held: dict[bool, Counter[str | None]] = {False: Counter(), True: Counter()}
        self._threads = CapacityLimiter(2 * PROCESSES)
        self._idle: list[_Helper] = []

    async def answer(self, offload: Offload, path: str, scope: Scope, receive: Receive, send: Send) -> None:
        held, route = self._held[offload.serving], f"{scope['method']} {path}"
        if held[offload.project] >= HELD_BYTES_EACH_PROJECT or held.total() >= HELD_BYTES:
            raise Overloaded(_BUSY)
        with ExitStack() as stack:
            reply = stack.enter_context(SpooledTemporaryFile(PART_BYTES))
            with self._holding(offload, len(scope["state"]["body"])):
                head = await unless_abandoned(receive, self._run(offload, route, scope, reply), GRACE_SECONDS)
            stack.enter_context(self._holding(offload, size := reply.tell()))
            reply.seek(0)
            await send(head)
            while (part := reply.read(PART_BYTES)) and reply.tell() < size:
                await send({"type": "http.response.body", "body": part, "more_body": True})
                await asyncio.sleep(0)
            await send({"type": "http.response.body", "body": part})

    @contextmanager
    def _holding(self, offload: Offload, nbytes: int) -> Iterator[None]:
        share = Counter({offload.project: max(nbytes, PART_BYTES)})
        self._held[offload.serving] += share
        try:
            yield
        finally:
            self._held[offload.serving] -= share

    async def _run(self, offload: Offload, route: str, scope: Scope, reply: IO[bytes]) -> Message:
        service, authored = self._service, None if offload.serving else offload.project
        async with service.replica.link.guard(), self._place(offload, route):
            if authored and scope["method"] == "DELETE":  # An erasure must find every message.
                await service.message_buffer.flush(authored)
            elif authored:
                await service.message_buffer.catch_up(authored)
            async with self._helper(offload.project, route) as helper:
                head, answers = await self._thread(helper.ask, scope, reply)
        for answer in answers:
            service.record(*answer)
        if authored and scope["method"] != "GET":
            with suppress(Unavailable):  # The write is saved, and must be acknowledged.
                await service.replica.sync(authored)
        return head

    @asynccontextmanager
    async def _place(self, offload: Offload, route: str) -> AsyncIterator[None]:
        async with AsyncExitStack() as taken:
            try:
                async with asyncio.timeout(BOT_WAIT_SECONDS if offload.serving else None):
                    if not offload.serving:
                        await taken.enter_async_context(self._turns.take((offload.project, route)))
                    await taken.enter_async_context(self._places[offload.serving].take(offload.project))
            except TimeoutError:
                raise Overloaded(_BUSY) from None
            yield

    @asynccontextmanager
    async def _helper(self, project: str | None, route: str) -> AsyncIterator[_Helper]:
        helper = None
        try:
            while (helper := self._warm(project, route)) and not await self._thread(helper.responds):
                helper.kill()
            helper = helper or await self._thread(_Helper, self._main, self._service.settings)
            yield helper
        except BaseException as error:
            if helper:
                helper.kill()
            if isinstance(error, EOFError | OSError):
                raise Unavailable(
                    "The process that had this request stopped, most likely for lack of memory or disk. "
                    "If this was a write, it may have been saved."
                ) from error
            raise
        helper.routes = {route, *helper.routes} if helper.project == project else {route}
        helper.project = project
        helper.retirement = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire, helper)
        self._idle.append(helper)

    def _warm(self, project: str | None, route: str) -> _Helper | None:
        own = [helper for helper in reversed(self._idle) if helper.project == project]
        if not own and len(self._idle) < KEPT_WARM:
            return None
        helper = max(own, key=lambda helper: route in helper.routes) if own else self._idle[0]
        self._idle.remove(helper)
        if helper.retirement:
            helper.retirement.cancel()
        return helper

    def _retire(self, helper: _Helper) -> None:
        self._idle.remove(helper)
        helper.kill()

    async def _thread(self, work: Callable[..., T], *arguments: Any) -> T:
        return await to_thread.run_sync(work, *arguments, abandon_on_cancel=True, limiter=self._threads)
