"""A real message on its way to being kept."""

import time
from dataclasses import dataclass, field

from rulefuse.data.answer import Origin


@dataclass(slots=True)
class Served:
    """A message as it was typed, and its answer. Not frozen, since `/classify` makes one for each."""

    text: str
    intent: str | None = None
    confidence: float | None = None
    source: Origin | None = None
    user: str | None = None
    conversation: str | None = None
    seen_at: float = field(default_factory=time.time)
