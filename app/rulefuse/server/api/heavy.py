"""The one policy on what runs in the interpreter that classifies. Helper processes answer all the rest.

- A bot's request stays, unless it holds a long message.
- An author's or an admin's request goes to a helper, so its route may block and take any time.
- A router may be `light`: its routes only queue a job or touch a few rows, whatever the project's size. Their
  requests stay, unless the body is large.
"""

from collections.abc import Sequence

from rulefuse.data.query import Query

# Checking this much JSON takes a few milliseconds.
LARGE_BYTES = 128 * 2**10
# Matching is linear in a message's length, but hundreds of rules that all match and capture make the factor
# large. Chat messages are shorter than these. `multiple` classifies every run of clauses, and `explain` runs
# the model once for each word.
LONG_CHARS, LONG_CHARS_IN_DEPTH = 1_000, 300


class Offload(Exception):
    """A helper process is to answer the request, from its start. So nothing may have been written yet."""

    def __init__(self, project: str | None, serving: bool) -> None:
        self.project, self.serving = project, serving


def is_heavy_request(light_route: bool, body: bytes) -> bool:
    return not light_route or len(body) > LARGE_BYTES


def is_heavy_message(text: str, query: Query) -> bool:
    return len(text) > (LONG_CHARS_IN_DEPTH if query.multiple or query.explain else LONG_CHARS)


def is_heavy_batch(texts: Sequence[str], query: Query) -> bool:
    return (query.explain and len(texts) > 1) or any(is_heavy_message(text, query) for text in texts)
