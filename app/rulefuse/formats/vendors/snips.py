"""A Snips NLU data set in JSON."""

from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, join_chunks, primary_language, shown


def is_dataset(root: Node) -> bool:
    return (
        "intents" in root
        and isinstance(root["intents"].value, dict)
        and any("utterances" in intent for _, intent in root["intents"].fields())
    )


def read(draft: Draft, dataset: Node) -> None:
    draft.slots_only = True
    draft.language = primary_language(dataset["language"].text)
    for name, intent in dataset["intents"].fields():
        if not intent["utterances"]:
            draft.no_examples(intent.place, name)
        for utterance in intent["utterances"]:
            text, marks, types = join_chunks(
                (chunk["text"].raw, chunk["slot_name"].text or chunk["entity"].text, chunk["entity"].text)
                for chunk in utterance["data"]
            )
            draft.example(utterance.place, text, name, marks=marks, types=types)
    for name, entity in dataset["entities"].fields():
        if name == "snips/number":
            draft.builtin(entity.place, name, number=True)
        elif name.startswith("snips/"):
            draft.skip(entity.place, f"Of the built-in '{shown(name)}', only the marked values were taken.")
        for entry in entity["data"]:
            draft.entry(entry.place, name, entry["value"].text, entry["synonyms"].texts)
