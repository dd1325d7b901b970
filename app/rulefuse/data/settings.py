"""A project's settings."""

import re
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from rulefuse.data.validation import Name

# benchmarks/scope.py chooses it.
DEFAULT_THRESHOLD = 0.35
FORMAT_2_DEFAULT_THRESHOLD = 0.5
OPERATION = frozenset(
    ("instant_learning", "auto_train", "auto_train_delay", "keep_messages", "mask", "retention_days")
)
"""The settings that say how a project is run, and not how its bot answers. A release leaves them alone."""


def threshold_from_format_2(threshold: float) -> float:
    """The threshold that refuses about as much as one stored before 0.3.0, which was not a confidence.

    It is a shift in log odds that takes the old default, 0.5, to 0.4, and keeps 0 and 1.
    """
    shifted = 0.4 * threshold
    return round(shifted / (shifted + 0.6 * (1 - threshold)), 3)


def _language_tag(tag: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}", tag):
        raise ValueError("must be a language tag such as en, de or pt-BR")
    return tag


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("must be an IANA time zone such as UTC or Europe/Berlin") from None
    return name


class ProjectSettings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, json_schema_extra={"examples": [{"language": "en"}]}
    )

    language: Annotated[str, AfterValidator(_language_tag)] = Field(
        "en",
        description="A tag such as `de` or `pt-BR`. It sets how case is ignored, the default encoder, "
        "and how numbers and dates are read.",
    )
    timezone: Annotated[str, AfterValidator(_time_zone)] = Field(
        "UTC", description="An IANA zone such as `Europe/Berlin`, in which `tomorrow` and `5pm` are resolved."
    )
    threshold: float = Field(
        DEFAULT_THRESHOLD,
        ge=0,
        le=1,
        description="The least `confidence` that an answer of the model needs.",
    )
    instant_learning: bool = Field(
        True, description="A change to the examples counts at once. Off, only a training changes the model."
    )
    auto_train: bool = Field(False, description="Retrain once edits to rules or examples have settled.")
    auto_train_delay: float = Field(30, ge=0, le=86_400, description="Seconds without an edit before that.")
    keep_messages: bool = Field(False, description="Keep classified messages for the review inbox.")
    mask: bool = Field(
        True, description="Replace card, account and phone numbers and e-mail addresses in kept messages."
    )
    retention_days: float = Field(30, gt=0, le=3650, description="How long a kept message lasts.")
    fallback_intent: Name = Field("nlu_fallback", description="What Rasa's protocol calls a fallback.")
