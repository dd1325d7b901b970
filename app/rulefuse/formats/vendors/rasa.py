"""Rasa's training data: YAML (2 and 3), Markdown and JSON (1 and 2)."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rulefuse import limits
from rulefuse.data.example import Example, ExampleOrigin
from rulefuse.errors import InvalidInput
from rulefuse.formats.documents import Node, lines, parse_yaml
from rulefuse.formats.draft import Draft, read_annotations, read_origin, shown
from rulefuse.formats.vendors import rasa_markup, rasa_notes, rasa_project, rasa_section, rasa_stories

OTHER_SECTIONS = (
    *("stories", "rules", "responses", "intents", "entities", "slots", "forms", "actions"),
    *("session_config", "pipeline", "policies", "flows"),
)
HEADING = re.compile(r"(?<![^\r\n])##[ \t]*(intent|synonym|regex|lookup)[ \t]*:(.*)", re.IGNORECASE)

_KINDS = ("intent", "synonym", "regex", "lookup")


def read_yaml(draft: Draft, text: str) -> None:
    documents = [document for document in parse_yaml(text) if document]
    # A list of blocks is the `nlu:` section pasted without its first line.
    documents = [Node({"nlu": d.value}) if isinstance(d.value, list) else d for d in documents]
    if not any(key in document for document in documents for key in ("nlu", *OTHER_SECTIONS)):
        raise InvalidInput("This YAML file is not Rasa's training data: it has no `nlu:` section.")
    for document in documents:
        if rasa_project.is_config(document):
            rasa_project.read_config(draft, document)
        for key, section in document.fields():
            if key == "nlu":
                for block in section:
                    _block(draft, block)
            elif key == "responses":
                rasa_project.read_responses(draft, section)
            elif key == "stories":
                rasa_stories.read(draft, section)
            elif key == rasa_section.KEY:
                draft.own, draft.language = section, section["language"].text or None
            elif key not in ("version", "language", "pipeline"):
                draft.skip(f"section '{shown(key)}'", "Only `nlu:` and `stories:` hold training data.")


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
    test, origin = _ours(block)["test"].flag, read_origin(_ours(block)["origin"])
    if kind == "intent" and (metadata := _theirs(block)):
        draft.notes.append(rasa_notes.metadata_note(name, metadata))
    for place, text, ours in _items(draft, examples):
        if kind != "intent":
            _item(draft, place, kind, name, text)
            continue
        # Unless the line was edited since the export.
        exact = ours and Example(ours["text"].raw, intent, test, read_annotations(ours["entities"]), origin)
        if isinstance(exact, Example) and rasa_markup.render(exact) == text:
            draft.exact(place, exact)
        else:
            _example(draft, place, text, intent, test, origin)


def _ours(node: Node) -> Node:
    """What our own export keeps in Rasa's metadata, because Rasa has no way to say it."""
    return node["metadata"]["rulefuse"] if "metadata" in node and "rulefuse" in node["metadata"] else Node({})


def _theirs(node: Node) -> object:
    metadata = node["metadata"].typed
    return {k: v for k, v in metadata.items() if k != "rulefuse"} if isinstance(metadata, dict) else metadata


def _items(draft: Draft, examples: Node) -> Iterator[tuple[str, str, Node]]:
    nothing = Node({})
    if isinstance(examples.value, list):
        for item in examples:
            if not isinstance(item.value, dict):
                yield item.place, item.text, nothing
            elif "text" in item:
                if _theirs(item):
                    draft.skip_once(item.place, "An example's metadata is not kept, here and below.")
                yield item.place, item["text"].text, _ours(item)
            else:
                draft.skip(item.place, "YAML reads a colon here as a key. Write `examples: |` above.")
        return
    if examples.folded and " - " in examples.value:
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
        pieces += [text[start:opening], re.sub(r"[^\r\n]+", "", text[opening:closing])]
        start = closing + 3
    return "".join([*pieces, text[start:]])


def read_json(draft: Draft, root: Node) -> None:
    data = root["rasa_nlu_data"]
    rasa_project.read_responses(draft, root["responses"] or data["responses"])
    for section in ("common_examples", "intent_examples", "entity_examples"):
        for example in data[section]:
            text = example["text"].raw
            annotations = [
                rasa_markup.annotation(e, e["start"].offset, e["end"].offset) for e in example["entities"]
            ]
            # This format gives every annotation a value.
            annotations = [
                replace(m, value=None) if m.value == text[m.start : m.end] else m for m in annotations
            ]
            if intent := example["intent"].text:
                draft.example(example.place, text, intent, annotations=annotations)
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


def _example(
    draft: Draft, place: str, source: str, intent: str | None, test: bool, origin: ExampleOrigin = "written"
) -> None:
    if not draft.usable(place, "text", source, 10 * limits.MESSAGE_CHARS):
        return
    text, annotations, broken = rasa_markup.parse(source)
    for words in broken:
        draft.skip(place, f"The markup of '{shown(words)}' is not valid JSON. The example was taken.")
    draft.example(place, text, intent, test=test, annotations=annotations, origin=origin)
