"""LUIS's `.lu` files, in the older (`$entity:type`) and the newer (`@ type entity`) syntax."""

import re
from collections.abc import Callable
from functools import partial

from rulefuse import limits
from rulefuse.data.example import Mark
from rulefuse.formats.documents import lines
from rulefuse.formats.draft import Draft, language_tag, shown
from rulefuse.formats.vendors.builtins import add_builtin

Item = Callable[[str, str], None]
"""Takes the place and the text of a line that starts with a dash."""

_TYPES = "ml|simple|list|regex|prebuilt|patternany|composite|phraselist|intent"
_ENTITY = re.compile(rf"""@\s*+(?:({_TYPES})\s++)?("[^"]+"|'[^']+'|[^\s=(]+)([^=]*+)(?:=\s*(.*))?""", re.I)
_OLD_ENTITY = re.compile(r"\$([^:]+):(.*)")
_ROLES = re.compile(r"(?i)\b(?:hasroles?|roles?\s*=)\s*+([\w.-]++(?:\s*+,\s*+[\w.-]++)*+)")
_FEATURES = re.compile(r"(?i)\busesfeatures?\b")
_PIECE = re.compile(r"\\.|\{[^{}=]*+=|\{[^{}=]*+\}|[^\\{}]+|.")
_LABEL = re.compile(r"(?<!\\)\{@?([\w.-]++)(?=\s*[=}])")
_CHOICE = re.compile(r"\[[^\[\]]*\]|\([^()|]*\|[^()]*\)")
_LINK = re.compile(r"\[[^\[\]]*\]\([^()|]*\)")


def read(draft: Draft, text: str) -> None:
    item: Item = partial(_stray, draft)
    types: dict[str, str] = {}
    roles = _roles(text)
    in_answer = False
    for number, line in lines(text):
        place = f"line {number}"
        if in_answer or line.startswith("```"):
            in_answer ^= line.count("```") == 1
        elif line[0] == ">":
            if culture := re.match(r">\s*!#\s*@app\.culture\s*=\s*(\S+)", line):
                draft.language = language_tag(culture[1])
        elif not draft.usable(place, "line", line, 10 * limits.MESSAGE_CHARS):
            # What stands under a lost heading does not belong to the one before.
            item = item if line[0] in "-*+" else partial(_stray, draft)
        elif line[0] == "#":
            item = _heading(draft, roles, place, line.lstrip("#").strip())
        elif line[0] in "-*+":
            item(place, line[1:].strip())
        elif found := _ENTITY.fullmatch(line):
            name = found[2].strip("\"'")
            kind = types[name] = (found[1] or types.get(name, "")).lower()
            item = _entity(draft, place, kind, name, found[4] or "")
        elif found := _OLD_ENTITY.fullmatch(line):
            item = _old_entity(draft, place, found[1].strip(), found[2].strip())
        else:
            _stray(draft, place, line)


def _roles(text: str) -> dict[str, str]:
    """The entity of each role. An utterance names a role alone, and may stand above its definition."""
    roles: dict[str, str] = {}
    for _, line in lines(text):
        if len(line) > limits.MESSAGE_CHARS:
            continue
        if (entity := _ENTITY.fullmatch(line)) and (entity[1] or "").lower() not in ("phraselist", "intent"):
            # `hasRoles` may be left out: `@ ml city origin, destination`.
            listed = _ROLES.search(entity[3])
            names, name = listed[1] if listed else _FEATURES.split(entity[3])[0], entity[2].strip("\"'")
        elif (entity := _OLD_ENTITY.fullmatch(line)) and (listed := _ROLES.search(line)):
            names, name = listed[1], entity[2 if entity[1].upper() == "PREBUILT" else 1].partition(" ")[0]
        else:
            continue
        roles |= {role: name for part in names.split(",") if (role := part.strip(" \t\"'"))}
    return roles


def _stray(draft: Draft, place: str, text: str) -> None:
    reason = (
        "is in another file. Import that too." if _LINK.fullmatch(text) else "is part of no intent or list."
    )
    draft.skip(place, f"'{shown(text)}' {reason}")


def _ignore(place: str, text: str) -> None:
    """For the items of something that was reported as a whole, or that say nothing new."""


def _heading(draft: Draft, roles: dict[str, str], place: str, name: str) -> Item:
    if name.startswith("?"):
        draft.skip(place, f"'{shown(name[1:].strip())}' is a question with its answer, and has no intent.")
        return _ignore
    return partial(_utterance, draft, roles, name)


def _utterance(draft: Draft, roles: dict[str, str], intent: str, place: str, source: str) -> None:
    if _LINK.fullmatch(source):
        return _stray(draft, place, source)
    source = _LABEL.sub(lambda n: f"{{{roles[n[1]]}:{n[1]}" if n[1] in roles else f"{{{n[1]}", source)
    text = ""
    annotations: list[Mark] = []
    types: dict[str, str] = {}
    opened: list[tuple[str, int, int]] = []
    has_slot = False
    for piece in _PIECE.findall(source):
        if piece[0] == "{" and piece[-1] == "=":
            opened.append((piece[1:-1], len(text), len(annotations)))
        elif piece == "}" and opened:
            label, start, before = opened.pop()
            entity, _, role = (part.strip(" @") for part in label.partition(":"))
            # As in LUIS's JSON, a parent gives way to its children, and a role is the name.
            if len(annotations) == before:
                annotations.append(Mark(role or entity, start, len(text)))
                types |= {role: entity} if role else {}
        else:
            has_slot |= piece[0] == "{" and len(piece) > 2
            text += piece.lstrip() if opened and opened[-1][1] == len(text) else piece.removeprefix("\\")
    if not has_slot and (annotations or not _CHOICE.search(re.sub(r"\\.", "", source))):
        draft.example(place, text, None if intent == "None" else intent, annotations=annotations, types=types)
    elif annotations or intent == "None":
        draft.skip(place, f"'{shown(source)}' is a pattern with labelled words, or for None. No rule can be.")
    else:
        draft.template(place, intent, source.replace("{@", "{"))
    return None


def _entity(draft: Draft, place: str, kind: str, name: str, body: str) -> Item:
    if kind == "list":
        return _list_items(draft, name)
    if kind == "regex":
        if body:
            _regex(draft, name, place, body)
        return partial(_regex, draft, name)
    if kind == "prebuilt":
        add_builtin(draft, place, name)
    elif kind == "patternany":
        draft.wildcards.add(name)
    elif kind == "phraselist":
        draft.skip(place, f"'{shown(name)}' is a feature of LUIS's model, no entity.")
    return _ignore


def _old_entity(draft: Draft, place: str, name: str, kind: str) -> Item:
    if name.upper() == "PREBUILT":
        return _entity(draft, place, "prebuilt", kind.partition(" ")[0], "")
    if kind.startswith("/"):
        return _entity(draft, place, "regex", name, kind[: kind.rindex("/") + 1])
    value, is_list, _ = kind.partition("=")
    if is_list and not re.search(r"(?i)\broles?\s*$", value):
        add = _list_items(draft, name)
        add(place, f"{value}:")
        return add
    return _entity(draft, place, kind.partition(" ")[0].lower(), name, "")


def _regex(draft: Draft, name: str, place: str, text: str) -> None:
    draft.regex(place, name, text.removeprefix("/").removesuffix("/"))


def _list_items(draft: Draft, name: str) -> Item:
    """`- value:` opens an entry, and the items after it are its synonyms."""
    value = ""

    def add(place: str, text: str) -> None:
        nonlocal value
        if text.endswith(":"):
            value = text[:-1].strip()
            draft.entry(place, name, value)
        else:
            synonyms = [synonym for part in re.split("[,;]", text) if (synonym := part.strip())]
            draft.entry(place, name, value or text, synonyms if value else ())

    return add
