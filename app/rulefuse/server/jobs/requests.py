"""The bodies of training and evaluation jobs."""

from pydantic import BaseModel

from rulefuse.data.example import Example
from rulefuse.sequences.spec import SequenceSpec


class EvaluateRequest(BaseModel):
    """With neither examples nor folds, it runs on the tests."""

    examples: list[Example] | None
    model: int | None
    folds: int | None = None
    recipe: str | None = None
    threshold: float | None = None


class CompareRequest(BaseModel):
    a: int
    b: int


class SequenceRequest(BaseModel):
    name: str
    spec: SequenceSpec
