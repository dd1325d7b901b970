"""Takes turns at work that costs seconds of pure Python, since each such thread competes with `/classify`."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

from anyio import to_thread
from fastapi import Depends, Request
from starlette.requests import ClientDisconnect

from rulefuse.errors import Overloaded

T = TypeVar("T")

AT_ONCE = 2
WAITING = 30


@dataclass
class Turns:
    slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(AT_ONCE))
    takers: int = 0


class _CpuLimiter:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._turns: Turns = request.app.state.turns

    async def __call__(self, work: Callable[[], T]) -> T:
        """Skips the work if the client has left by its turn, as an editor that checks as one types does."""
        if self._turns.takers >= AT_ONCE + WAITING:
            raise Overloaded("Too many checks, imports and reviews are waiting. Try again shortly.")
        self._turns.takers += 1
        try:
            async with self._turns.slots:
                if await self._request.is_disconnected():
                    raise ClientDisconnect
                return await to_thread.run_sync(work)
        finally:
            self._turns.takers -= 1


CpuLimiter = Annotated[_CpuLimiter, Depends()]
