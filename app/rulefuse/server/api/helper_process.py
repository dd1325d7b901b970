"""A helper's own side: takes a request from its pipe, runs the application, and sends back the reply."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from starlette.types import ASGIApp, Message, Scope

from rulefuse.server.api.helpers import PART_BYTES
from rulefuse.server.api.problems import EXPECTED, problem
from rulefuse.server.api.service import Service
from rulefuse.server.log_sink import sink
from rulefuse.server.logs import configure_logging, log
from rulefuse.server.priority import give_way
from rulefuse.server.services.replica import LazyReplica, release_memory
from rulefuse.server.settings import Settings

# Low enough to give way to serving at once, but a helper may hold a lock that others wait for.
_MOST_NICE = 10


class HelperService(Service):
    """Holds one project, on the CPU. The API process records its answers."""

    _REPLICA = LazyReplica

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.model_copy(update={"device": "cpu", "model_memory_mb": 0}))
        self.answers: list[tuple[Any, ...]] = []

    def offload(self, project: str | None, serving: bool = False) -> None:
        pass

    def record(self, *answer: Any) -> None:
        self.answers.append(answer)


def serve(pipe: Connection, settings: Settings, build: Callable[[Service], ASGIApp]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C lets requests finish.
    threading.Thread(target=_die_with_parent, daemon=True).start()
    configure_logging(settings.log_level)
    service = HelperService(settings)
    app = build(service)
    give_way(min(settings.train_nice, _MOST_NICE))
    with suppress(EOFError, ConnectionError), asyncio.Runner() as runner:
        while True:
            if scope := pipe.recv():
                runner.run(_answer(pipe, service, app, scope))
                release_memory()
            else:
                pipe.send(True)  # See `_Helper.responds`.


async def _answer(pipe: Connection, service: HelperService, app: ASGIApp, scope: Scope) -> None:
    unread: asyncio.Queue[Message] = asyncio.Queue()
    unread.put_nowait({"type": "http.request", "body": pipe.recv_bytes()})
    service.answers = []
    started = ended = False

    async def send(message: Message) -> None:
        nonlocal started, ended
        started = True
        if message["type"] != "http.response.body":
            pipe.send(message)
            return
        body = message.get("body", b"")
        while len(body) > PART_BYTES:
            body = memoryview(body)
            pipe.send({**message, "body": bytes(body[:PART_BYTES]), "more_body": True})
            body = body[PART_BYTES:]
        ended = not message.get("more_body")
        pipe.send({**message, "body": bytes(body), "answers": service.answers})

    try:
        await service.replica.hear()
        await app(scope, unread.get, send)
    except Exception as error:
        if started or not isinstance(error, EXPECTED):
            log.exception("request failed", request_id=scope["state"]["id"].decode())
        if not started:
            await problem(error)(scope, unread.get, send)
    if not ended:
        sink.drain()
        raise EOFError  # The client must not take half of a reply for the whole.


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
