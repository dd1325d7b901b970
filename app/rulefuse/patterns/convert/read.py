"""Reads a character regex into a tree of Chars, with the parser of `re`, so that the syntax is Python's."""

import re
import string
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from rulefuse.errors import InvalidInput
from rulefuse.patterns.convert.tree import ANY_CHAR, Alt, Capture, Chars, Node, Repeat, Sign, options, seq

_SAMPLE = frozenset(string.ascii_letters + string.digits + string.punctuation + " é")
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_ANCHORS = {
    "AT_BEGINNING": Sign.START,
    "AT_BEGINNING_STRING": Sign.START,
    "AT_END": Sign.END,
    "AT_END_STRING": Sign.END,
    "AT_BOUNDARY": Sign.EDGE,
}
_REFUSALS = {
    "AT": r"\B has no word-level reading. Write out the word that it stands in.",
    "GROUPREF": "A back-reference cannot be matched by an automaton. Write out the alternatives.",
    "GROUPREF_EXISTS": "A conditional group cannot be converted. Write its two cases as alternatives.",
    "ATOMIC_GROUP": "An atomic group cannot be converted. Write (...) for (?>...).",
    "POSSESSIVE_REPEAT": "A possessive repeat cannot be converted. Leave out its last +.",
}
_LOOKAROUND = (
    "A lookahead or lookbehind cannot be converted, unless it only marks a word edge. "
    "To rule messages out, convert that part alone and make it a veto: rule."
)
# Escapes and classes come first, so that nothing is rewritten inside them.
_DIALECT = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]?|\(\?i\)|\(\?<(?![=!])", re.DOTALL)
_PYTHON = {r"\z": r"\Z", "(?i)": "", "(?<": "(?P<"}
# In a class, `re` takes these as characters, but warns that they may become set operations.
_SET_OPERATION = re.compile(r"\\.|([\[&~|]|(?<=-)-)", re.DOTALL)


def read(regex: str) -> tuple[Node, bool]:
    """The tree, and whether the regex asks to ignore case."""
    if re.fullmatch(r"/.+/[gimsu]+|/\^.+/", regex):
        raise InvalidInput("Leave out the slashes around the regex, and the flags after them.")
    if re.search(r"\[:[a-z]{4,6}:\]", regex):
        raise InvalidInput(r"POSIX classes such as [:alpha:] are not read. Write [a-z], \d, \s or \w.")
    try:
        parsed = _parser.parse(_DIALECT.sub(_as_python, regex))
    except (re.error, OverflowError, ValueError) as error:
        raise InvalidInput(f"This is not a regex that Python can read: {error}.") from None
    names = {number: name for name, number in parsed.state.groupdict.items()}
    return _sequence(parsed, names), re.search(r"\(\?[a-z]*i[a-z]*[:)]", regex) is not None


def _as_python(found: re.Match[str]) -> str:
    if found[0][0] == "[":
        return "[" + _SET_OPERATION.sub(lambda part: f"\\{part[1]}" if part[1] else part[0], found[0][1:])
    return _PYTHON.get(found[0], found[0])


def escape(text: str, special: str = r"\.+*?()|[]{}^$/") -> str:
    return "".join(
        f"\\{char}" if char in special else char if char.isprintable() else f"\\x{{{ord(char):x}}}"
        for char in text
    )


def listed(members: set[str] | frozenset[str]) -> Chars:
    if len(members) == 1:
        return Chars(escape(*members), frozenset(members))
    return Chars(f"[{_in_class(''.join(sorted(members)))}]", frozenset(members))


def _in_class(text: str) -> str:
    return escape(text, r"\[]^-/")


def _sequence(parsed: Any, names: dict[int, str]) -> Node:
    return seq(*(_node(code.name, value, names) for code, value in parsed))


def _node(code: str, value: Any, names: dict[int, str]) -> Node:
    match code:
        case "LITERAL":
            return listed({chr(value)})
        case "NOT_LITERAL":
            return _class((("NEGATE", None), ("LITERAL", value)))
        case "ANY":
            return ANY_CHAR
        case "IN":
            return _class(tuple((kind.name, member) for kind, member in value))
        case "AT" if value.name in _ANCHORS:
            return _ANCHORS[value.name]
        case "BRANCH":
            choices = tuple(_sequence(option, names) for option in value[1])
            is_any = ANY_CHAR in choices and all(isinstance(choice, Chars) for choice in choices)
            return ANY_CHAR if is_any else Alt(choices)
        case "SUBPATTERN":
            body = _sequence(value[3], names)
            return Capture(names[value[0]], body) if value[0] in names else body
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, inner = value
            return Repeat(_sequence(inner, names), least, None if most == _parser.MAXREPEAT else most)
        case "ASSERT" | "ASSERT_NOT" if _marks_edge(_sequence(value[1], names), code == "ASSERT_NOT"):
            return Sign.EDGE
    raise InvalidInput(_REFUSALS.get(code, _LOOKAROUND))


def _marks_edge(looked_for: Node, negated: bool) -> bool:
    r"""(?!\w), (?<![a-z]), (?=\s|$) and the like."""
    if negated:
        return isinstance(looked_for, Chars) and looked_for.members >= set(string.ascii_lowercase)
    classes = [option for option in options(looked_for) if not isinstance(option, Sign)]
    return any(isinstance(chars, Chars) and " " in chars.members for chars in classes) and all(
        isinstance(chars, Chars) and not any(map(str.isalnum, chars.members)) for chars in classes
    )


@lru_cache(maxsize=256)
def _class(parts: tuple[tuple[str, Any], ...]) -> Chars:
    negated = broad = parts[0][0] == "NEGATE"
    source, named, members = "", set(), set()
    for kind, value in parts[negated:]:
        if kind == "CATEGORY":
            category = _CATEGORIES[value.name.rpartition("_")[2]]
            if "NOT" in value.name:
                category, broad = category.upper(), True
            source += category
            members |= {char for char in _SAMPLE if re.match(category, char)}
        else:
            low, high = value if kind == "RANGE" else (value, value)
            source += "-".join(_in_class(chr(end)) for end in sorted({low, high}))
            named |= {chr(low), chr(high)} | {char for char in _SAMPLE if low <= ord(char) <= high}
    members |= named
    if negated:
        return Chars(f"[^{source}]", _SAMPLE - members - {char.swapcase() for char in members}, broad=True)
    if all(kind == "LITERAL" for kind, _ in parts):
        return listed(members)
    return Chars(source if len(source) == 2 else f"[{source}]", frozenset(members), broad)
