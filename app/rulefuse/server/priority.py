"""For the processes that do heavy work beside serving."""

import os
from contextlib import suppress
from pathlib import Path


def give_way(nice: int) -> None:
    """On the CPU, and in memory: when that runs out, Linux is to kill this process and not the API."""
    if hasattr(os, "nice"):
        os.nice(nice)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
