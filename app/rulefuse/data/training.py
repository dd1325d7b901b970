"""The options of a training."""

import os

from pydantic import BaseModel, ConfigDict, Field


class TrainRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"recipe": "default", "seed": 0}]}
    )

    recipe: str = Field("default", max_length=100)
    seed: int = Field(0, ge=0, lt=2**32)
    encoder: str | None = Field(
        None,
        pattern=r"^[^\x00-\x1f]+$",
        max_length=1000,
        description="A Hugging Face id or, for the server's admins, a folder's absolute path on the trainer.",
    )


class TrainOrder(TrainRequest):
    """A training on a server."""

    activate: bool = Field(True, description="False keeps the new version aside, to compare it first.")


def training_threads() -> int:
    """Batches are too small to keep more than four busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 4)
