"""Closes connections on which the client has fallen silent. uvicorn does so only between two requests."""

import asyncio
from time import monotonic

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

# For the head of a request, for each part of its body, and for taking each part of the reply.
SILENT_SECONDS = 30


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._unanswered = 0
        self._unsent = 0
        self._deadline = monotonic() + SILENT_SECONDS
        self._watchdog = self.loop.call_later(SILENT_SECONDS, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        super().connection_lost(exc)

    def on_message_begin(self) -> None:
        self._deadline = monotonic() + SILENT_SECONDS
        super().on_message_begin()

    def on_body(self, body: bytes) -> None:
        self._deadline = monotonic() + SILENT_SECONDS
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._unanswered += 1
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._unanswered -= 1
        self._deadline = monotonic() + self.timeout_keep_alive
        super().on_response_complete()

    def _check(self) -> None:
        """One timer for the connection's life, since one for each request would slow every request."""
        unsent = self.transport.get_write_buffer_size()
        if unsent and unsent != self._unsent:
            self._deadline = max(self._deadline, monotonic() + SILENT_SECONDS)
        self._unsent = unsent
        left = self._deadline - monotonic()
        if left <= 0 and (unsent or self._unanswered <= 0):
            self.transport.abort()
        else:
            self._watchdog = self.loop.call_later(min(max(left, 1), SILENT_SECONDS), self._check)
