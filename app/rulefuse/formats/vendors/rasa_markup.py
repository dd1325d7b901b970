"""Annotations as Rasa writes them inside an example: `[Oslo](city)`, `[NYC]{"entity": "city", ...}`."""

import json
import re
from itertools import groupby

from rulefuse.data.example import Example, Mark
from rulefuse.errors import InvalidInput
from rulefuse.formats.documents import Node, parse_json

# [text](entity), [text](entity:value), [text]{...} and [text][{...}, {...}]
_MARKUP = re.compile(r"\[([^\[\]]+)\](?:\(([^():]+)(?::([^()]+))?\)|(\{[^{}]+\})|(\[\s*\{[^\[\]]+\]))")
_BRACKETS = {ord(bracket): f"\\u{ord(bracket):04x}" for bracket in "[]{}"}


def parse(source: str) -> tuple[str, list[Mark], list[str]]:
    """The text, its annotations, and the words whose markup is broken."""
    text, seen = "", 0
    annotations: list[Mark] = []
    broken = []
    for found in _MARKUP.finditer(source):
        words, entity, value, one, several = found.groups()
        start = len(text) + found.start() - seen
        text, seen = text + source[seen : found.start()] + words, found.end()
        try:
            if entity:
                annotations.append(Mark(entity.strip(), start, len(text), (value or "").strip() or None))
            else:
                annotations += [
                    annotation(node, start, len(text)) for node in parse_json(several or f"[{one}]")
                ]
        except InvalidInput:
            broken.append(words)
    return text + source[seen:], annotations, broken


def annotation(entity: Node, start: int, end: int) -> Mark:
    value = entity["value"].text if isinstance(entity["value"].value, str) else ""
    role, group = entity["role"].text, entity["group"].text
    return Mark(entity["entity"].text, start, end, value or None, role or None, group or None)


def render(example: Example) -> str:
    """On one line. Annotations inside another or around a bracket, which Rasa cannot write, are left out."""
    pieces, seen = [], 0
    for (start, end), annotations in groupby(
        example.entities, lambda annotation: (annotation.start, annotation.end)
    ):
        words = example.text[start:end]
        if start >= seen and not re.search(r"[\[\]]", words):
            pieces += [_inert(example.text[seen:start] + "[")[:-1], f"[{words}]", _label(list(annotations))]
            seen = end
    return " ".join("".join([*pieces, _inert(example.text[seen:])]).split())


def _inert(text: str) -> str:
    """With a space wherever Rasa would see markup."""
    return re.sub(r"\](?=[(\[{])", "] ", text)


def _label(annotations: list[Mark]) -> str:
    fields = [{"entity": m.name, "role": m.role, "group": m.group, "value": m.value} for m in annotations]
    first, *others = ({key: value for key, value in one.items() if value is not None} for one in fields)
    if not others and len(first) == 1 and not re.search("[():]", first["entity"]):
        return f"({first['entity']})"
    # Rasa ends the label at the first bracket, even one inside a string.
    bodies = (json.dumps(one, ensure_ascii=False, separators=(",", ":"))[1:-1] for one in (first, *others))
    labels = ",".join(f"{{{body.translate(_BRACKETS)}}}" for body in bodies)
    return f"[{labels}]" if others else labels
