"""How a process shares its time: among its threads, with the collector, and with other processes."""

import gc
import os
import sys
from contextlib import suppress
from pathlib import Path

# A thread that computes gives the interpreter to one that waits after this long, not 5 ms.
TURN_SECONDS = 0.001


def stay_responsive() -> None:
    """Call it once the imports are done."""
    sys.setswitchinterval(TURN_SECONDS)
    # Each full collection walks every loaded rule. By default, they take a third of an edit among 20,000.
    gc.freeze()
    gc.set_threshold(50_000)


def give_way(nice: int) -> None:
    """On the CPU, and in memory: when that runs out, Linux is to kill this process and not the API."""
    if hasattr(os, "nice"):
        os.nice(nice)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
