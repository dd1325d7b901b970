"""Says which requests are too heavy for the interpreter that classifies. `helpers.py` answers them."""

from collections.abc import Callable
from typing import Any, TypeVar

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

# Checking this much JSON, or describing this much of a rule file, takes a few milliseconds.
LARGE_BYTES = 128 * 2**10
# And so does describing this many rows.
LARGE_PAGE = 1_000
# A pass over this many examples takes some tens of milliseconds, once for each change to them.
LARGE_PASS = 5_000

_HEAVY: set[Callable[..., Any]] = set()


class Offload(Exception):
    """A helper process is to answer the request, from its start. So nothing may have been written yet."""

    def __init__(self, project: str | None, serving: bool) -> None:
        self.project, self.serving = project, serving


def heavy(endpoint: Endpoint) -> Endpoint:
    """Goes under a route's decorator. The route then has a process to itself, so it may block."""
    _HEAVY.add(endpoint)
    return endpoint


def is_heavy(endpoint: Callable[..., Any]) -> bool:
    return endpoint in _HEAVY
