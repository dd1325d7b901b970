"""A Snips NLU data set in JSON."""

from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, join_chunks, language_tag, shown
from rulefuse.formats.vendors.builtins import add_builtin


def is_dataset(root: Node) -> bool:
    return (
        "intents" in root
        and isinstance(root["intents"].value, dict)
        and any("utterances" in intent for _, intent in root["intents"].fields())
    )


def read(draft: Draft, dataset: Node) -> None:
    draft.slots_only = True
    draft.language = language_tag(dataset["language"].text)
    for name, intent in dataset["intents"].fields():
        if not intent["utterances"]:
            draft.no_examples(intent.place, name)
        for utterance in intent["utterances"]:
            text, annotations, types = join_chunks(
                (chunk["text"].raw, chunk["slot_name"].text or chunk["entity"].text, chunk["entity"].text)
                for chunk in utterance["data"]
            )
            draft.example(utterance.place, text, name, annotations=annotations, types=types)
    for name, entity in dataset["entities"].fields():
        if name.startswith("snips/"):
            add_builtin(draft, entity.place, name)
        use_synonyms = entity["use_synonyms"].value is not False
        if not use_synonyms and any(entry["synonyms"] for entry in entity["data"]):
            draft.skip(
                entity.place, f"The synonyms of '{shown(name)}' are switched off, as they are in Snips."
            )
        for entry in entity["data"]:
            draft.entry(
                entry.place, name, entry["value"].text, entry["synonyms"].texts if use_synonyms else ()
            )
