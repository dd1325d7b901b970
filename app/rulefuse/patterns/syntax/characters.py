"""Reads the character regex between slashes, once RE2 has accepted it.

It is rewritten to match folded words in any script. It is also made a tree whose leaves hold some of the
characters that they match, so that the words that it matches can be listed or searched for.
"""

import re
import string
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache

from rulefuse.patterns import bounds
from rulefuse.patterns.matching.matchers import compiled, syntax_error
from rulefuse.patterns.syntax.rule import Mistake, excerpt
from rulefuse.patterns.syntax.tree import Chain, Choice, Node, Repeat, Words, repeat_counts
from rulefuse.text.tokenizer import fold, is_unseen

_ESCAPE = r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)"
_PIECE = re.compile(
    rf"""(?P<flags>\(\?[a-zA-Z-]*\)) | (?P<open>\((?:\?(?:P?<\w+>|[a-zA-Z-]*:))?) | (?P<close>\))
    | (?P<bar>\|) | (?P<repeat>(?:[?*+]|\{{(?:0|[1-9][0-9]*)(?:,(?:0|[1-9][0-9]*)?)?\}})\??)
    | (?P<edge>[$^]|\\[AzbB]) | (?P<set>\[\^?\]?(?:\[:\^?[a-z]+:\]|{_ESCAPE}|[^\]])*+\]|\\[pP]\{{[^}}]*\}}
    | \\[pP].|\\[dDsSwW]|\.) | (?P<escape>{_ESCAPE}) | (?P<literal>.)""",
    re.VERBOSE | re.DOTALL,
)
# The _ is not last, where the - of [\w-.] would make it the start of a range.
_ALL_SCRIPTS = {r"\w": r"\pL\pM_\pN", r"\W": r"\pP\pS\pZ\pC", r"\d": r"\p{Nd}", r"\D": r"\P{Nd}"}
_ASCII = "".join(chr(code) for code in range(33, 127) if not chr(code).isupper())
_NARROW = {ord(c) + 0xFEE0: c for c in string.ascii_letters + string.digits}
"""Words hold no full-width letters or digits, so a range of them must be read as a plain one."""


@dataclass(frozen=True)
class Characters:
    tree: Node
    exact: str
    coarse: str
    closed: bool
    """Do the leaves hold every character that they match?"""


def read_regex(source: str, language: str) -> Characters:
    shown = f"/{excerpt(source)}/"
    if len(source) > bounds.REGEX_CHARS:
        raise Mistake(f"{shown} is over {bounds.REGEX_CHARS:,} characters. Split it, or use a word list.")
    source = unicodedata.normalize("NFC", source)
    if reason := syntax_error(source):
        raise Mistake(f"{shown} is not a regex that RE2 accepts: {excerpt(reason)}.")

    groups: list[list[list[Node]]] = [[[]]]
    exact, coarse, closed = "", "", True
    for piece in _PIECE.finditer(source):
        kind, text = piece.lastgroup, piece[0]
        items = groups[-1][-1]
        rough = None
        if text in (r"\Q", r"\C") or (kind in ("flags", "open") and re.search("-.*i", text)):
            raise Mistake(f"{text} cannot be used in {shown}, which reads whole characters in any case.")
        if kind == "flags" or (kind == "edge" and text != r"\B" and _at_edge(piece)):
            items.append(Chain(()))
            text = "(?:)"
        elif kind == "edge":
            raise Mistake(f"{text} has no place inside {shown}, which matches one whole word. Remove it.")
        elif kind == "open":
            groups.append([[]])
            text = "(?:"
            if len(groups) > bounds.NESTING:
                raise Mistake(f"{shown} nests brackets over {bounds.NESTING} deep. Flatten it.")
        elif kind == "close":
            inner = _either(groups.pop())
            groups[-1][-1].append(inner)
        elif kind == "bar":
            groups[-1].append([])
        elif kind == "repeat":
            low, high = repeat_counts(text[0] + text[1:].rstrip("?"))
            items[-1] = Chain(()) if high == 0 else Repeat(items[-1], low, high)
        elif kind == "set":
            node, text, rough, listed = _read_set(text, language)
            items.append(node)
            closed &= listed
        else:
            folded = "" if is_unseen(character := _unescape(text)) else fold(character, language)
            items.append(_spell(folded))
            text = _escape(folded) if len(folded) == 1 else f"(?:{_escape(folded)})"
        exact, coarse = exact + text, coarse + (rough or text)
    tree = _either(groups[0])
    if tree.size > bounds.REGEX_SIZE or _large_sets(tree) > bounds.REGEX_UNICODE_CLASSES:
        raise Mistake(f"{shown} is too large once its repeats are written out. Use + or a smaller count.")
    return Characters(tree, exact, coarse, closed)


def sets_in(source: str) -> set[str]:
    return {piece[0] for piece in _PIECE.finditer(source[: bounds.REGEX_CHARS]) if piece.lastgroup == "set"}


class _LargeSet(Words):
    """One such as \\w, which takes RE2 a thousand instructions each time that it is repeated."""


def _large_sets(node: Node) -> int:
    match node:
        case Chain(children) | Choice(children):
            return sum(map(_large_sets, children))
        case Repeat(item, low, high):
            return _large_sets(item) * max(low, high or 1)
    return isinstance(node, _LargeSet)


def _at_edge(piece: re.Match[str]) -> bool:
    before, after = piece.string[: piece.start()], piece.string[piece.end() :]
    opens = re.search(r"(?:^|\|)(?:\((?:\?\w*[:)])?|\^|\\[Ab])*$", before) is not None
    closes = re.match(r"(?:[)$]|\\[bz])*(?:\||$)", after) is not None
    return opens if piece[0] in ("^", r"\A") else closes or (opens and piece[0] == r"\b")


def _either(options: list[list[Node]]) -> Node:
    return Choice(tuple(Chain(tuple(items)) for items in options))


def _spell(text: str) -> Node:
    leaves = tuple(Words(frozenset(character)) for character in text)
    return leaves[0] if len(leaves) == 1 else Chain(leaves)


def _escape(text: str) -> str:
    return "".join(c if c.isalnum() else rf"\x{{{ord(c):x}}}" for c in text)


def _unescape(text: str) -> str:
    if text.startswith(r"\x"):
        return chr(int(text[2:].strip("{}"), 16))
    if text[1:].isdigit():
        return chr(int(text[1:], 8))
    return " " if text[1:].isalpha() else text[-1]


@lru_cache(maxsize=1024)
def _read_set(text: str, language: str) -> tuple[Node, str, str, bool]:
    """A set's tree, its exact and coarse regex, and whether the tree holds all of it."""
    text = text.translate(_NARROW)
    exact = re.sub(_ESCAPE, lambda escape: _ALL_SCRIPTS.get(escape[0], escape[0]), text)
    if text in _ALL_SCRIPTS:
        exact = f"[{exact}]"
    matcher = compiled(exact)
    plain = "".join(matcher.findall(_ASCII))
    named = {c for c in text if c == "I" or not c.isascii()}
    if text[0] == "[" and text[1] != "^" and "-" in text[2:-2]:
        as_written = compiled(f"(?-i:{exact})").fullmatch
        named |= {"I"} if as_written("I") else set()
        # A range that holds ſ or the Kelvin sign does not mean to let in s or k.
        if strays := {c for c in "sk" if c in plain and not as_written(c) and not as_written(c.upper())}:
            plain = "".join(c for c in plain if c not in strays)
            matcher = compiled(exact := f"(?-i:{'|'.join([exact, *map(_escape, plain)])})")
    own = {fold(c, language) for c in named - {"ſ"} if matcher.fullmatch(c)}
    members = {*plain, *(folded for folded in own if len(folded) == 1)}
    closed = text[0] == "[" and not re.search(r"\^|\\[a-zA-Z0-9]|-[^\0-\x7f]", text)
    if not closed:
        found = (matcher.search(sample) for sample in _samples())
        members |= {fold(match[0].decode(), language)[0] for match in found if match}
    large = re.search(r"\\[pP]", exact) is not None
    # Words are folded already. Folding again would let in s and k, by way of ſ and the Kelvin sign.
    coarse = rf"(?-i:[{_escape(plain)}\x{{80}}-\x{{10ffff}}])" if large else exact
    tree: Node = (_LargeSet if large else Words)(frozenset(members))
    # Folding makes ß two letters and a Turkish I a dotless one, and RE2 knows of neither.
    if changed := sorted(folded for folded in own if not matcher.fullmatch(folded)):
        others = "|".join(map(_escape, changed))
        exact, coarse = f"(?:{exact}|{others})", f"(?:{coarse}|{others})"
        tree = Choice((tree, *map(_spell, changed)))
    return tree, exact, coarse, closed


@cache
def _samples() -> list[bytes]:
    """The letters, digits, marks and symbols beyond ASCII, in which to look for a member of a set."""
    kinds: dict[str, list[str]] = {"L": [], "N": [], "M": [], "S": []}
    for character in map(chr, [*range(0xE0, 0xD7A4), *range(0x1F1E6, 0x1FB00), *range(0xA1, 0xE0)]):
        if unicodedata.is_normalized("NFKC", character):
            kinds.get(unicodedata.category(character)[0], []).append(character)
    return ["".join(characters).encode() for characters in kinds.values()]
