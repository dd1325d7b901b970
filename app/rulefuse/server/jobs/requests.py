"""The bodies of training and evaluation jobs."""

from pydantic import BaseModel

from rulefuse.data.example import Example
from rulefuse.sequences.spec import SequenceSpec


class EvaluateRequest(BaseModel):
    examples: list[Example]
    model: int | None


class SequenceRequest(BaseModel):
    name: str
    spec: SequenceSpec
