"""Shares a few places between projects, so that no one of them can take all."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager


class FairLimiter:
    """At most `each` holders in a lane, and `total` in all. Only a lane's first `each` wait for the total."""

    def __init__(self, each: int, total: int) -> None:
        self.takers: Counter[Hashable] = Counter()
        self._each = each
        self._lanes: dict[Hashable, asyncio.Semaphore] = {}
        self._places = asyncio.Semaphore(total)

    @asynccontextmanager
    async def take(self, lane: Hashable) -> AsyncIterator[None]:
        self.takers[lane] += 1
        try:
            async with self._lanes.setdefault(lane, asyncio.Semaphore(self._each)), self._places:
                yield
        finally:
            self.takers[lane] -= 1
            if not self.takers[lane]:
                del self.takers[lane], self._lanes[lane]
