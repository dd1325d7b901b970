"""A validator's errors in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# By pydantic's type of error, filled in from its context. Each ends a sentence about the field.
_WORDS = {
    "missing": "is missing",
    **dict.fromkeys(("extra_forbidden", "unexpected_keyword_argument"), "is not a known field"),
    "string_too_short": "is empty",
    "string_too_long": "is too long: it may have {max_length} characters",
    "string_pattern_mismatch": "holds a character that it may not",
    "too_short": "is too short: it needs at least {min_length:,}, and has {actual_length:,}",
    "too_long": "is too long: it may have {max_length} items",
    "greater_than": "must be above {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be below {lt}",
    "less_than_equal": "must be at most {le}",
    "literal_error": "must be {expected}",
    "finite_number": "must be a finite number",
    "string_type": "must be text",
    "string_unicode": "holds half a character (a lone surrogate)",
    "timezone_aware": "must have an offset, such as +01:00 or Z",
    "json_invalid": "is not valid JSON ({error})",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "must be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
    **dict.fromkeys(("list_type", "tuple_type"), "must be a list"),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "must be an object"),
    **dict.fromkeys(
        ("datetime_type", "datetime_parsing", "datetime_from_date_parsing"),
        "must be a time such as 2024-03-15T09:00:00+01:00",
    ),
}
SLUG = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
_SHOWN_CHARS = 100


@dataclass(frozen=True)
class Fault:
    """`field` is a path for programs, such as `examples.0.text`. `sentence` counts items from 1."""

    field: str
    message: str
    sentence: str


def plain_fault(error: Mapping[str, Any]) -> Fault:
    path = () if error["type"] == "json_invalid" else tuple(error["loc"])
    path = path[1:] if path[:1] == ("body",) else path
    field = ".".join(str(part)[:_SHOWN_CHARS] for part in path) or "body"
    message = _message(error)
    if len(path) > 1 and path[0] in ("query", "path", "header"):
        path = path[1:]
    steps = (
        f"item {part + 1:,}" if isinstance(part, int) else f"`{part[:_SHOWN_CHARS]}`"
        for part in reversed(path)
    )
    subject = " of ".join(steps) or "the body"
    if message[:1].islower():
        sentence = f"{subject} {message}"
    else:
        sentence = f"in {subject}: {message}" if path else message
    return Fault(field, message, sentence[:1].upper() + sentence[1:].removesuffix(".") + ".")


def _message(error: Mapping[str, Any]) -> str:
    context = {
        k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in error.get("ctx", {}).items()
    }
    if error["type"] == "too_short" and not context["actual_length"]:
        return "is empty"
    if context.get("pattern") == SLUG:
        return "must be 1 to 64 letters, digits, _ . or -, and start with a letter or digit"
    if words := _WORDS.get(error["type"]):
        return words.format(**context)
    return str(error["msg"]).removeprefix("Value error, ")
