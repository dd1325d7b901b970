"""Each request's log line and metrics, written a few at a time.

One at a time, through the logger, they would cost a request as much as its rules do.
"""

import asyncio
import logging
from collections import defaultdict
from datetime import UTC, datetime

import orjson

from rulefuse.server.api import metrics
from rulefuse.server.log_sink import sink
from rulefuse.server.logs import log
from rulefuse.server.services.answer_counts import AnswerCounts
from rulefuse.server.store import activity

# This many lines fit in one atomic write to a pipe, so that those of several processes never mix.
LINES = 14
SECONDS = 0.02

_PROBES = {"/health", "/ready", "/metrics"}
_JSON = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z


class RequestLog:
    def __init__(self, counts: AnswerCounts) -> None:
        self._counts = counts
        self._entries: list[tuple[bytes, str, str, int, float, datetime]] = []
        self._answers: defaultdict[tuple[str, str, str | None, str | None], int] = defaultdict(int)
        self._timer: asyncio.TimerHandle | None = None

    def note(self, request_id: bytes, route: str, method: str, status: int, seconds: float) -> None:
        self._entries.append((request_id, route, method, status, seconds, datetime.now(UTC)))
        if len(self._entries) >= LINES:
            self.flush()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(SECONDS, self._on_time)

    def count(self, project: str, source: str, reason: str | None, intent: str | None) -> None:
        self._answers[project, source, reason, intent] += 1

    def flush(self) -> None:
        while self._answers:
            (project, source, reason, intent), total = self._answers.popitem()
            metrics.answers(project, source).inc(total)
            self._counts.add(project, reason or source, total)
            if intent is not None:
                metrics.intent_answers(project, intent).inc(total)
                self._counts.add(project, activity.INTENT + intent, total)
            if reason:
                metrics.fallbacks(project, reason).inc(total)
        entries, self._entries = self._entries, []
        for _, route, method, status, seconds, _ in entries:
            metrics.latency(route, method, status).observe(seconds)
        if not log.is_enabled_for(logging.INFO):
            return
        lines = (
            {
                "event": "request",
                "request_id": request_id.decode(),
                "method": method,
                "route": route,
                "status": status,
                "ms": round(seconds * 1000, 2),
                "level": "info",
                "timestamp": moment,
            }
            for request_id, route, method, status, seconds, moment in entries
            if route not in _PROBES
        )
        sink.write(b"".join(orjson.dumps(line, option=_JSON) for line in lines))

    def _on_time(self) -> None:
        self._timer = None
        self.flush()
