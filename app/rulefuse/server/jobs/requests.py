"""The bodies of training and evaluation jobs."""

from pydantic import BaseModel, ConfigDict, Field

from rulefuse.data.artifacts import Example
from rulefuse.sequences.spec import SequenceSpec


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


class EvaluateRequest(BaseModel):
    examples: list[Example]
    model: int | None


class SequenceRequest(BaseModel):
    name: str
    spec: SequenceSpec
