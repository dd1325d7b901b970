"""A request's body, and whether its client is still there."""

import asyncio
import json
from collections.abc import AsyncGenerator, Coroutine
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope

from rulefuse.errors import InvalidInput, TooLarge

T = TypeVar("T")


async def read_body(scope: Scope, receive: Receive, limit: int) -> bytes:
    """Refuses a body over `limit` as soon as that is known, and keeps any other in the request's state.

    Starlette's own limit would replace the problem document with plain text that names no limit.
    """
    for name, value in scope["headers"]:
        if name == b"content-length" and int(value) > limit:
            raise _too_large(limit)
    parts, size = [], 0
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise ClientDisconnect
        parts.append(message.get("body", b""))
        if (size := size + len(parts[-1])) > limit:
            raise _too_large(limit)
        if not message.get("more_body"):
            body = scope["state"]["body"] = b"".join(parts)
            return body


def parse_json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The body is not valid JSON: {error}") from None


class ReadRequest(Request):
    """Hands FastAPI a body that has been read, and parsed if it is JSON."""

    def __init__(self, request: Request, parsed: Any) -> None:
        super().__init__(request.scope, request.receive)
        self._parsed = parsed

    async def stream(self) -> AsyncGenerator[bytes, None]:
        yield self.state.body

    async def json(self) -> Any:
        return self._parsed


async def unless_abandoned(receive: Receive, work: Coroutine[Any, Any, T], grace: float = 0) -> T:
    """Cancels the work `grace` seconds after the client has left. The body must have been read."""
    task, leaving = asyncio.create_task(work), asyncio.ensure_future(receive())
    try:
        await asyncio.wait([task, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not task.done() and not (await asyncio.wait([task], timeout=grace))[0]:
            raise ClientDisconnect
        return task.result()
    finally:
        task.cancel()
        leaving.cancel()


def without_frames(error: Exception) -> Exception:
    """Call it once the error is dealt with.

    Its frames hold the body, and often the error itself. The collector frees such a cycle late, since it
    counts objects and not bytes.
    """
    error.__traceback__ = error.__context__ = error.__cause__ = None
    return error


def _too_large(limit: int) -> TooLarge:
    return TooLarge(f"The request's body is over this route's limit of {limit // 2**20} MiB.")
