"""An nlp.js corpus. An utterance with an `@entity` in it is a pattern, and becomes a rule."""

import re

from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, primary_language, shown


def is_corpus(root: Node) -> bool:
    if "locale" not in root or not isinstance(root["data"].value, list):
        return False
    return any("intent" in item and "utterances" in item for item in root["data"])


def read(draft: Draft, corpus: Node) -> None:
    draft.language = primary_language(corpus["locale"].text)
    names = {name for name, _ in corpus["entities"].fields()}
    for name, entity in corpus["entities"].fields():
        _entity(draft, name, entity)
    for item in corpus["data"]:
        intent = item["intent"].text
        if not item["utterances"]:
            draft.no_examples(item.place, intent)
        for key in ("utterances", "tests"):
            for utterance in item[key]:
                pieces = re.split(r"(?<!\S)@(\w+)", utterance.text)
                if key == "utterances" and intent != "None" and names.intersection(pieces[1::2]):
                    draft.template(utterance.place, intent, _pattern(pieces))
                else:
                    label = None if intent == "None" else intent
                    draft.example(utterance.place, utterance.text, label, test=key == "tests")
        if item["answers"]:
            draft.skip_once(item["answers"].place, "The answers, here and below, stay in the bot.")


def _pattern(pieces: list[str]) -> str:
    """Every other piece is an entity's name."""
    return "".join(
        f"{{{piece}}}" if index % 2 else re.sub(r"[][(){}|^\\]", " ", piece)
        for index, piece in enumerate(pieces)
    )


def _entity(draft: Draft, name: str, entity: Node) -> None:
    if isinstance(entity.value, str):
        regexes = [entity]
    else:
        regexes = [entity["regex"]] if isinstance(entity["regex"].value, str) else list(entity["regex"])
        for value, synonyms in entity["options"].fields():
            draft.entry(synonyms.place, name, value, synonyms.texts)
        if entity["trim"]:
            draft.skip(
                entity.place, f"'{shown(name)}' is found by the words around it. Write that as a rule."
            )
    for regex in regexes:
        draft.regex(regex.place, name, re.sub(r"^/(.*)/[a-z]*$", r"\1", regex.text))
