"""What a text, a name and an annotation may be, for the API, imports and Python callers alike."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
)

from rulefuse import limits
from rulefuse.data.example import Example, Mark
from rulefuse.data.wording import plain_fault
from rulefuse.errors import InvalidInput

M = TypeVar("M", bound=BaseModel)

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029]")
_SHOWN_FAULTS = 20


def text_fault(text: str, limit: int = limits.MESSAGE_CHARS) -> str | None:
    """Why the text cannot be stored, as the end of a sentence about it."""
    if not text.strip():
        return "is empty"
    if len(text) > limit:
        return f"has {len(text):,} characters, over {limit:,}"
    if found := UNSTORABLE.search(text):
        return f"holds U+{ord(found[0]):04X}, which is not text"
    return None


def name_fault(name: str) -> str | None:
    if fault := text_fault(name, limits.NAME_CHARS):
        return fault
    return "must not hold control characters or line breaks" if _CONTROL.search(name) else None


def annotation_fault(annotation: Mark, text: str) -> str | None:
    if not (
        0 <= annotation.start < annotation.end <= len(text)
        and text[annotation.start : annotation.end].strip()
    ):
        return f"covers no words: it spans {annotation.start} to {annotation.end} of {len(text):,} characters"
    for part, name in (("name", annotation.name), ("role", annotation.role), ("group", annotation.group)):
        if name is not None and (fault := name_fault(name)):
            return f"has a {part} that {fault}"
    if annotation.value is not None and (fault := text_fault(annotation.value)):
        return f"has a value that {fault}"
    return None


def _replace_unstorable(text: object) -> object:
    """A chat client that cuts an emoji in half still gets an answer, with its offsets intact."""
    if not isinstance(text, str):
        return text
    # Far quicker than the search, which holds a server's event loop for a whole batch of long messages.
    try:
        text.encode()
    except UnicodeEncodeError:
        return UNSTORABLE.sub("\ufffd", text)
    return text.replace("\0", "\ufffd")


def checked_texts(texts: str | Iterable[str]) -> list[str]:
    """Messages to classify, from a caller in Python."""
    try:
        return _MESSAGES.validate_python([texts] if isinstance(texts, str) else texts)
    except ValidationError as error:
        raise invalid([{**fault, "loc": ("text", *fault["loc"])} for fault in error.errors()]) from None


def checked_examples(examples: Iterable[Example]) -> list[Example]:
    checked = list(examples)
    for number, example in enumerate(checked, 1):
        faults = [("text", text_fault(example.text))]
        faults += [("entity", annotation_fault(annotation, example.text)) for annotation in example.entities]
        if example.intent is not None:
            faults.append(("intent", name_fault(example.intent)))
        for part, fault in faults:
            if fault:
                raise InvalidInput(f"Example {number:,}: the {part} {fault}.")
    return [example.trimmed() for example in checked]


def _refusing(fault_of: Callable[[str], str | None]) -> AfterValidator:
    def check(text: str) -> str:
        if fault := fault_of(text):
            raise ValueError(fault)
        return text

    return AfterValidator(check)


# The lengths stand here as well, so that the OpenAPI document has them.
MessageText = Annotated[
    str, StringConstraints(max_length=limits.MESSAGE_CHARS), BeforeValidator(_replace_unstorable)
]
StoredText = Annotated[
    str,
    StringConstraints(min_length=1, max_length=limits.MESSAGE_CHARS),
    Field(json_schema_extra={"pattern": r"\S"}),
    _refusing(text_fault),
]
ResponseText = Annotated[
    str,
    StringConstraints(min_length=1, max_length=limits.RESPONSE_CHARS),
    Field(json_schema_extra={"pattern": r"\S"}),
    _refusing(lambda text: text_fault(text, limits.RESPONSE_CHARS)),
]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.NAME_CHARS),
    _refusing(name_fault),
]
# A chat platform's ids are often numbers.
CallerId = Annotated[Name, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
TopK = Annotated[int, Field(ge=1, le=10_000)]

_MESSAGES = TypeAdapter(list[MessageText])


def validated(model: type[M], fields: Mapping[str, Any]) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid(error.errors()) from None


def invalid(errors: Sequence[Any]) -> InvalidInput:
    """Pydantic's errors as ours. Without the input, which may be huge or hold a key."""
    faults = [plain_fault(error) for error in errors[:_SHOWN_FAULTS]]
    listed = [{"field": fault.field, "message": fault.message} for fault in faults]
    return InvalidInput(" ".join(fault.sentence for fault in faults), errors=listed)
