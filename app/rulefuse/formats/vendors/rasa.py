"""Rasa's training data: YAML (2 and 3), Markdown and JSON (1 and 2)."""

import re
from collections.abc import Iterable, Iterator

from rulefuse import limits
from rulefuse.data.example import Example
from rulefuse.errors import InvalidInput
from rulefuse.formats.documents import Folded, Node, lines, parse_json, parse_yaml
from rulefuse.formats.draft import Draft, Mark, shown

OTHER_SECTIONS = (
    *("stories", "rules", "responses", "intents", "entities", "slots", "forms", "actions"),
    *("session_config", "pipeline", "policies", "flows"),
)
HEADING = re.compile(r"^##[ \t]*(intent|synonym|regex|lookup)[ \t]*:(.*)", re.MULTILINE | re.IGNORECASE)

_KINDS = ("intent", "synonym", "regex", "lookup")
# [text](entity), [text](entity:value), [text]{...} and [text][{...}, {...}]
_MARKUP = re.compile(r"\[([^\[\]]+)\](?:\(([^():]+)(?::([^()]+))?\)|(\{[^{}]+\})|(\[\s*\{[^\[\]]+\]))")


def read_yaml(draft: Draft, text: str) -> None:
    documents = [document for document in parse_yaml(text) if document]
    # A list of blocks is the `nlu:` section pasted without its first line.
    documents = [Node({"nlu": d.value}) if isinstance(d.value, list) else d for d in documents]
    if not any(key in document for document in documents for key in ("nlu", *OTHER_SECTIONS)):
        raise InvalidInput("This YAML file is not Rasa's training data: it has no `nlu:` section.")
    for document in documents:
        for key, section in document.fields():
            if key == "nlu":
                for block in section:
                    _block(draft, block)
            elif key != "version":
                draft.skip(f"section '{shown(key)}'", "Only the `nlu:` section holds training data.")


def _block(draft: Draft, block: Node) -> None:
    kind = next((kind for kind in _KINDS if kind in block), None)
    if kind is None:
        first = next(iter(block.value), "") if isinstance(block.value, dict) else str(block.value)
        draft.skip(block.place, f"'{shown(first)}' is no intent, synonym, regex or lookup.")
        return
    name, examples = block[kind].text, block["examples"]
    for key, value in block.fields():
        if key not in (kind, "examples", "metadata"):
            draft.skip(value.place, f"The key '{shown(key)}' means nothing in the {kind} '{shown(name)}'.")
    if not examples:
        draft.skip(block.place, f"The {kind} '{shown(name)}' has no examples.")
    intent = None if _ours(block)["out_of_scope"].flag else name
    test = _ours(block)["test"].flag
    for place, text, ours in _items(draft, examples):
        if kind != "intent":
            _item(draft, place, kind, name, text)
            continue
        exact = ours["text"].raw
        if exact and for_rasa(exact) == text:
            draft.exact(place, Example(exact, intent, test))
        else:
            _example(draft, place, text, intent, test)


def _ours(node: Node) -> Node:
    """What our own export keeps in Rasa's metadata, because Rasa has no way to say it."""
    return node["metadata"]["rulefuse"] if "metadata" in node and "rulefuse" in node["metadata"] else Node({})


def _items(draft: Draft, examples: Node) -> Iterator[tuple[str, str, Node]]:
    nothing = Node({})
    if isinstance(examples.value, list):
        for item in examples:
            if not isinstance(item.value, dict):
                yield item.place, item.text, nothing
            elif "text" in item:
                yield item.place, item["text"].text, _ours(item)
            else:
                draft.skip(item.place, "YAML reads a colon here as a key. Write `examples: |` above.")
        return
    if isinstance(examples.value, Folded) and " - " in examples.value:
        raise InvalidInput(
            f"At {examples.place}: `examples: >` joins the lines into one. Write `examples: |`."
        )
    for number, line in lines(examples.raw):
        place = f"line {(examples.line or 1) + number - 1}"
        if line.startswith("-"):
            yield place, line[1:].strip(), nothing
        elif re.fullmatch(r"examples: *(\|[-+]?)?", line):
            raise InvalidInput(f"At {place}: this block is indented so far that it is part of the one above.")
        else:
            draft.skip(place, f"'{shown(line)}' does not start with a dash, so Rasa skips it too.")


def read_markdown(draft: Draft, text: str) -> None:
    kind = name = ""
    for number, line in lines(_without_comments(text)):
        place = f"line {number}"
        if heading := HEADING.match(line):
            kind, name = heading[1].lower(), heading[2].strip()
        elif line.startswith("##"):
            kind = ""
            draft.skip(place, f"'{shown(line)}' is no intent, synonym, regex or lookup.")
        elif kind and line[0] in "-*+":
            _item(draft, place, kind, name, line[1:].strip())
        elif kind == "lookup":
            _elsewhere(draft, place, name, line)
        else:
            draft.skip(place, f"'{shown(line)}' is no item of an intent, synonym, regex or lookup.")


def _without_comments(text: str) -> str:
    """Each comment leaves its line ends, so that the lines keep their numbers."""
    pieces, start = [], 0
    while (opening := text.find("<!--", start)) >= 0 and (closing := text.find("-->", opening)) >= 0:
        pieces += [text[start:opening], "\n" * text.count("\n", opening, closing)]
        start = closing + 3
    return "".join([*pieces, text[start:]])


def read_json(draft: Draft, root: Node) -> None:
    data = root["rasa_nlu_data"]
    for section in ("common_examples", "intent_examples", "entity_examples"):
        for example in data[section]:
            marks = [
                _mark(draft, example.place, entity, entity["start"].offset, entity["end"].offset)
                for entity in example["entities"]
            ]
            if intent := example["intent"].text:
                draft.example(example.place, example["text"].raw, intent, marks=marks)
            else:
                draft.unlabelled(example.place, example["text"].text)
    for group in data["entity_synonyms"]:
        _all(draft, "synonym", group["value"].text, group["synonyms"])
    for feature in data["regex_features"]:
        draft.regex(feature.place, feature["name"].text, feature["pattern"].raw)
    for table in data["lookup_tables"]:
        if isinstance(table["elements"].value, str):
            _elsewhere(draft, table.place, table["name"].text, table["elements"].text)
        else:
            _all(draft, "lookup", table["name"].text, table["elements"])


def _all(draft: Draft, kind: str, name: str, items: Iterable[Node]) -> None:
    for item in items:
        _item(draft, item.place, kind, name, item.text)


def _item(draft: Draft, place: str, kind: str, name: str, text: str) -> None:
    if kind == "intent":
        _example(draft, place, text, name, False)
    elif kind == "synonym":
        draft.synonym(place, name, text)
    elif kind == "regex":
        draft.regex(place, name, text)
    else:
        draft.entry(place, name, text)


def _elsewhere(draft: Draft, place: str, name: str, path: str) -> None:
    draft.skip(place, f"The lookup '{shown(name)}' is in another file, {shown(path)}. Upload it as a list.")


def _example(draft: Draft, place: str, source: str, intent: str | None, test: bool) -> None:
    if not draft.usable(place, "text", source, 10 * limits.MESSAGE_CHARS):
        return
    text, seen = "", 0
    marks: list[Mark] = []
    for found in _MARKUP.finditer(source):
        words, entity, value, one, several = found.groups()
        start = len(text) + found.start() - seen
        text, seen = text + source[seen : found.start()] + words, found.end()
        try:
            if entity:
                marks.append(Mark(entity.strip(), start, len(text), (value or "").strip()))
            else:
                marks += [
                    _mark(draft, place, node, start, len(text)) for node in parse_json(several or f"[{one}]")
                ]
        except InvalidInput:
            draft.skip(place, f"The markup of '{shown(words)}' is not valid JSON. The example was taken.")
    draft.example(place, text + source[seen:], intent, test=test, marks=marks)


def _mark(draft: Draft, place: str, entity: Node, start: int, end: int) -> Mark:
    name, value = entity["entity"].text, entity["value"]
    for key in ("role", "group"):
        if entity[key]:
            draft.skip_once(place, f"The entity '{shown(name)}' is found without its {key}, here and below.")
    return Mark(name, start, end, value.text if isinstance(value.value, str) else "")


def for_rasa(text: str) -> str:
    """The text on one line, with a space wherever Rasa would see entity markup."""
    return re.sub(r"\](?=[(\[{])", "] ", " ".join(text.split()))
