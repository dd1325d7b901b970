"""A steady stream of requests to a test's own server."""

import threading
import time
from contextlib import contextmanager

from tests.support.processes import client, wait_until


@contextmanager
def steady_traffic(server, project, text, seconds=240):
    """Yields the answers so far. On leaving, asserts that there were some and that none failed."""
    answers, failures, stop = [], [], threading.Event()

    def send():
        deadline = time.monotonic() + seconds
        with client(server.url) as http:
            while not stop.wait(0.02) and time.monotonic() < deadline:
                try:
                    reply = http.post("/classify", json={"text": text, "project": project})
                    answers.append(reply.raise_for_status().json())
                except Exception as error:
                    failures.append(error)

    thread = threading.Thread(target=send)
    thread.start()
    try:
        wait_until(lambda: answers or failures)
        yield answers
    finally:
        stop.set()
        thread.join()
    assert not failures
