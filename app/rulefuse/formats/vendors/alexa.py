"""An Alexa skill's interaction model. A sample with slots is a pattern, and becomes a rule."""

import re

from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft
from rulefuse.formats.vendors.builtins import add_builtin

_SLOT = re.compile(r"\{([^{}]*)\}")


def read(draft: Draft, root: Node) -> None:
    model = (root["interactionModel"] or root)["languageModel"]
    draft.slots_only = draft.open_lists = True
    for kind in model["types"]:
        for value in kind["values"]:
            name = value["name"]
            draft.entry(value.place, kind["name"].text, name["value"].text, name["synonyms"].texts)
    builtins: dict[str, str] = {}
    for intent in model["intents"]:
        types = {slot["name"].text: slot["type"].text for slot in intent["slots"]}
        for slot, kind_name in types.items():
            if draft.named(intent.place, "entity", slot):
                draft.slot(kind_name, slot, intent["name"].text)
        builtins |= {kind: intent.place for kind in types.values() if kind.startswith("AMAZON.")}
        _samples(draft, intent, types)
    for name_there, place in builtins.items():
        if name_there == "AMAZON.SearchQuery":
            draft.wildcards.add(name_there)
        else:
            # Alexa's dates take in weeks and months.
            add_builtin(draft, place, name_there, "datetime" if name_there == "AMAZON.DATE" else None)


def _samples(draft: Draft, intent: Node, types: dict[str, str]) -> None:
    name = intent["name"].text
    fallback = name == "AMAZON.FallbackIntent"
    if not intent["samples"] and not fallback:
        draft.no_examples(intent.place, name)
    for sample in intent["samples"]:
        if fallback or not _SLOT.search(sample.text):
            draft.example(sample.place, sample.text, None if fallback else name)
        else:
            pattern = _SLOT.sub(lambda slot: f"{{{types.get(slot[1], slot[1])}:{slot[1]}}}", sample.text)
            draft.template(sample.place, name, pattern)
