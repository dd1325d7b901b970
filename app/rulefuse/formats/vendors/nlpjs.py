"""An nlp.js corpus. An utterance with an `@entity` in it is a pattern, and becomes a rule."""

import re

from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, language_tag, shown
from rulefuse.formats.vendors.builtins import add_builtin

# `%city%` is the older form, and `@city_1` is the second city of an utterance.
_SLOT = re.compile(r"(?<!\w)(?:@(\w+)|%(\w+)%)")
_BUILTINS = frozenset(
    "number ordinal percentage currency date datetime duration email url phonenumber "  # noqa: SIM905
    "age dimension ip hashtag".split()
)


def is_corpus(root: Node) -> bool:
    if "locale" not in root or not isinstance(root["data"].value, list):
        return False
    return any("intent" in item and "utterances" in item for item in root["data"])


def read(draft: Draft, corpus: Node) -> None:
    draft.language = language_tag(corpus["locale"].text)
    names = {name for name, _ in corpus["entities"].fields()}
    for name, entity in corpus["entities"].fields():
        _entity(draft, name, entity)
    for item in corpus["data"]:
        intent = item["intent"].text
        if not item["utterances"]:
            draft.no_examples(item.place, intent)
        for key in ("utterances", "tests"):
            for utterance in item[key]:
                slots = {_kind(slot, names) for slot in _SLOT.finditer(utterance.text)}
                if key == "utterances" and intent != "None" and any(slots):
                    for builtin in sorted(slots & _BUILTINS - names):
                        add_builtin(draft, utterance.place, builtin)
                    draft.template(utterance.place, intent, _pattern(utterance.text, names))
                else:
                    label = None if intent == "None" else intent
                    draft.example(utterance.place, utterance.text, label, test=key == "tests")
        if item["answers"]:
            draft.skip_once(item["answers"].place, "The answers, here and below, stay in the bot.")


def _kind(slot: re.Match[str], names: set[str]) -> str:
    """The entity, or nothing for such as a user's handle."""
    name = slot[1] or slot[2]
    kinds = (name, re.sub(r"_\d+$", "", name))
    return next((kind for kind in kinds if kind in names or kind in _BUILTINS or slot[2] == kind), "")


def _pattern(text: str, names: set[str]) -> str:
    plain = re.sub(r"[][(){}|^\\]", " ", text)
    return _SLOT.sub(lambda slot: f"{{{kind}}}" if (kind := _kind(slot, names)) else slot[0], plain)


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
