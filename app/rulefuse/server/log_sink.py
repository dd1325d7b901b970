"""Standard error, written by a thread, so that a full disk or a pipe that nobody reads costs only lines."""

import os
import stat
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

import orjson

_STDERR = 2
# Entries of at most a few KiB: about a second of request lines at full speed.
_HELD = 2_000
# Under load the thread wakes this seldom, since each time it takes the interpreter from the requests.
_PAUSE_SECONDS = 0.02
_DRAIN_SECONDS = 1


class LogSink:
    def __init__(self) -> None:
        self._entries: SimpleQueue[bytes | threading.Event] = SimpleQueue()
        self._lost = 0
        self._started = threading.Lock()

    def write(self, lines: bytes | str) -> None:
        """Never blocks and never raises."""
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._run, daemon=True, name="log").start()
        data = lines.encode(errors="replace") if isinstance(lines, str) else lines
        if self._entries.qsize() >= _HELD:
            self._lost += data.count(b"\n")
        elif data:
            self._entries.put(data)

    def flush(self) -> None:
        """Loggers call this after each line. Only `drain` waits."""

    def drain(self) -> None:
        """Before the process ends."""
        if self._started.locked():
            self._entries.put(written := threading.Event())
            written.wait(_DRAIN_SECONDS)

    def _run(self) -> None:
        is_file = False
        with suppress(OSError):
            is_file = stat.S_ISREG(os.fstat(_STDERR).st_mode)
        while True:
            entries = [self._entries.get() for _ in range(self._entries.qsize() or 1)]
            parts = [entry for entry in entries if isinstance(entry, bytes)]
            # Processes share a pipe, which keeps only short writes whole.
            for part in [b"".join(parts)] if is_file else parts:
                self._put_out(part)
            for entry in entries:
                if isinstance(entry, threading.Event):
                    entry.set()
            time.sleep(_PAUSE_SECONDS)

    def _put_out(self, data: bytes) -> None:
        try:
            if lost := self._lost:
                note = {"event": "log lines lost", "lines": lost, "level": "warning"}
                # The last write may have ended in mid-line.
                os.write(_STDERR, b"\n" + orjson.dumps(note) + b"\n")
                self._lost -= lost
            while data:
                data = data[os.write(_STDERR, data) :]
        except OSError:
            self._lost += data.count(b"\n")


sink = LogSink()
