"""JSON and YAML as trees that know where each value stands. Numbers stay text, as `007` must."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from rulefuse.errors import InvalidInput, TooLarge

MAX_DEPTH = 50
MAX_VALUES = 4_000_000
MAX_YAML_VALUES = 1_000_000
MAX_YAML_BREAKS = 3_000_000
MAX_ALIASED_CHARS = 4_000_000
_NODE_CHARS = 10
"""What a repeated value counts beside its text, so that many short ones are refused as soon."""

_JSON = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_LITERAL = re.compile(r"true|false|null|-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")


class _Scalar(str):
    __slots__ = ("line", "style")
    line: int
    style: str | None


@dataclass(frozen=True, slots=True)
class Node:
    """A missing value reads as empty. One of the wrong type is an error that names its place."""

    value: Any
    path: str = ""

    @property
    def line(self) -> int | None:
        """Known for YAML only. A mapping stands where its first key does."""
        first = next(iter(self.value), None) if isinstance(self.value, dict) else self.value
        return first.line if isinstance(first, _Scalar) else None

    @property
    def place(self) -> str:
        return f"line {self.line}" if self.line else self.path or "the file"

    def __bool__(self) -> bool:
        return bool(self.value)

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def __getitem__(self, key: str) -> "Node":
        value = self._expect(dict, "a set of keys and values").get(key)
        return Node(value, f"{self.path}.{key[:80]}" if self.path else key[:80])

    def __iter__(self) -> Iterator["Node"]:
        return (Node(item, f"{self.path}[{i}]") for i, item in enumerate(self._expect(list, "a list")))

    def fields(self) -> list[tuple[str, "Node"]]:
        return [(str(key), self[key]) for key in self._expect(dict, "a set of keys and values")]

    @property
    def raw(self) -> str:
        if isinstance(self.value, bool):
            return json.dumps(self.value)
        return str(self._expect(str, "text"))

    @property
    def text(self) -> str:
        return self.raw.strip()

    @property
    def texts(self) -> list[str]:
        return [item.text for item in self]

    @property
    def flag(self) -> bool:
        return self.text.lower() == "true"

    @property
    def folded(self) -> bool:
        """Whether it is a YAML block after `>`, whose lines were joined."""
        return isinstance(self.value, _Scalar) and self.value.style == ">"

    @property
    def typed(self) -> Any:
        """With YAML's bare numbers, true, false and null as such."""
        if isinstance(self.value, dict):
            return {key: node.typed for key, node in self.fields()}
        if isinstance(self.value, list):
            return [node.typed for node in self]
        bare = isinstance(self.value, _Scalar) and not self.value.style and _LITERAL.fullmatch(self.value)
        return json.loads(self.value) if bare else self.value

    @property
    def offset(self) -> int:
        """-1, which lies in no text, for anything but a whole number."""
        whole = re.fullmatch(r"([0-9]{1,9})(?:\.0+)?", self.text)
        return int(whole[1]) if whole else -1

    def _expect(self, kind: type, wanted: str) -> Any:
        if self.value is None or self.value == "":
            return kind()
        if not isinstance(self.value, kind):
            raise InvalidInput(f"At {self.place}: expected {wanted}.")
        return self.value


def lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped and numbered. U+2028 and its kin end no line here."""
    number, seen = 1, 0
    for found in re.finditer(r"\S[^\r\n]*", text):
        gap = text[seen : found.start()]
        number += gap.count("\n") or gap.count("\r")
        seen = found.end()
        yield number, found[0].rstrip()


def parse_json(text: str, name: str = "", *, numbers: bool = False) -> Node:
    _check_size(text)
    return Node(
        _loads(text, f"{name} is" if name else "This is", 1, json.JSONDecoder() if numbers else _JSON), name
    )


def parse_json_lines(text: str) -> Iterator[Node]:
    _check_size(text)
    return (Node(_loads(line, "This is", number, _JSON), f"line {number}") for number, line in lines(text))


def _check_size(text: str) -> None:
    # Parsed, an empty list takes twenty times its bytes.
    if text.count("[") + text.count("{") > MAX_VALUES or text.count(",") > 2 * MAX_VALUES:
        raise TooLarge(f"The file holds more than {MAX_VALUES:,} values. Split it.")


def _loads(text: str, subject: str, first_line: int, decoder: json.JSONDecoder) -> Any:
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InvalidInput(f"{subject} not valid JSON at {place}: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InvalidInput(f"{subject} JSON that is nested too deeply or holds too long a number.") from None


def parse_yaml(text: str) -> list[Node]:
    """One node for each document."""
    # Counting values takes seconds, which the most crowded files are spared.
    if text.count("\n") + text.count(",") > MAX_YAML_BREAKS:
        raise TooLarge(f"The file holds more than {MAX_YAML_BREAKS:,} lines and commas. Split it.")
    try:
        return [Node(document) for document in yaml.load_all(text, _Loader)]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise InvalidInput(f"This is not valid YAML{place}: {error.problem}.") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise InvalidInput(f"This is not valid YAML at line {line}: {error.reason}.") from None


class _Loader(yaml.CBaseLoader):
    """Values as text with their lines. Their number, and their growth through aliases, are bounded."""

    values = depth = aliased = 0

    def descend_resolver(self, *place: Any) -> None:
        """Called before each node is composed, by a recursion in C that not every libyaml bounds."""
        self.values += 1
        self.depth += 1
        if self.depth > 2 * MAX_DEPTH:
            raise InvalidInput(f"The YAML is nested more than {MAX_DEPTH} deep.")
        if self.values > MAX_YAML_VALUES:
            raise TooLarge(f"The file holds more than {MAX_YAML_VALUES:,} values. Split it.")

    def ascend_resolver(self) -> None:
        self.depth -= 1

    def construct_document(self, node: yaml.Node) -> Any:
        return self._value(node, set(), 0)

    def _value(self, node: yaml.Node, seen: set[yaml.Node], depth: int) -> Any:
        line = node.start_mark.line + 1
        if depth > MAX_DEPTH:
            raise InvalidInput(f"At line {line}: the YAML is nested more than {MAX_DEPTH} deep.")
        if node in seen:
            self.aliased += len(node.value) + _NODE_CHARS
            if self.aliased > MAX_ALIASED_CHARS:
                raise TooLarge(f"At line {line}: aliases repeat more than {MAX_ALIASED_CHARS:,} characters.")
        seen.add(node)
        if isinstance(node, yaml.ScalarNode):
            scalar = _Scalar(node.value)
            scalar.line, scalar.style = line + (node.style in ("|", ">")), node.style
            return scalar
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, seen, depth + 1) for item in node.value]
        return _mapping([self._value(item, seen, depth + 1) for pair in node.value for item in pair], line)


def _mapping(items: list[Any], line: int) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    inherited: list[Any] = []
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, _Scalar):
            raise InvalidInput(f"At line {line}: a key is not plain text.")
        if key == "<<":
            inherited += value if isinstance(value, list) else [value]
        elif mapping.setdefault(key, value) != value:
            raise InvalidInput(
                f"At line {key.line}: the key '{key[:50]}' is given twice, and one value would be lost. "
                "Between two files that were joined, put a line of three dashes."
            )
    for parent in inherited:
        for key, node in Node(parent).fields():
            mapping.setdefault(key, node.value)
    return mapping
