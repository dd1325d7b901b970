"""What a Rasa project's config and domain say about its entities and responses."""

from rulefuse.errors import InvalidInput
from rulefuse.formats.documents import Node, parse_yaml
from rulefuse.formats.draft import Draft, language_tag, shown
from rulefuse.formats.vendors.builtins import add_builtin
from rulefuse.formats.vendors.duckling import DIMENSIONS
from rulefuse.formats.vendors.rasa_wire import is_retrieval


def read(draft: Draft, text: str) -> None:
    """A config or a domain. The examples are worth having without it, so a fault here is only reported."""
    try:
        for document in parse_yaml(text):
            if is_config(document):
                read_config(draft, document)
            _read_domain(draft, document)
            read_responses(draft, document["responses"])
    except InvalidInput as error:
        draft.skip("the file", f"It was not read to its end. {error.message}")


def is_config(document: Node) -> bool:
    """One that leaves the pipeline to Rasa still names the language."""
    return "pipeline" in document or "policies" in document


def read_config(draft: Draft, config: Node) -> None:
    draft.language = language_tag(config["language"].text) or draft.language
    # Rasa 1 could name a ready-made pipeline, and Rasa 2 leave it empty.
    for component in config["pipeline"] if isinstance(config["pipeline"].value, list) else ():
        name = component["name"].text.rpartition(".")[2]
        if name in ("DucklingEntityExtractor", "DucklingHTTPExtractor"):
            _duckling(draft, component)
        elif name == "SpacyEntityExtractor":
            for label in component["dimensions"]:
                add_builtin(draft, label.place, label.text, "datetime" if label.text == "DATE" else None)


def _duckling(draft: Draft, component: Node) -> None:
    for dimension in component["dimensions"].texts or DIMENSIONS:
        add_builtin(draft, component.place, dimension, "datetime" if dimension == "time" else None)
    # Duckling finds no number in `$50`, and no duration in `in two hours`.
    draft.outermost |= {"number", "ordinal", "duration"}
    draft.language = language_tag(component["locale"].text) or draft.language
    draft.timezone(component["timezone"])


def add_annotated_dimensions(draft: Draft) -> None:
    """Only Duckling has these names, so a file that annotates them needs no config to say what they are."""
    for name in ("amount-of-money", "phone-number"):
        if name in draft.annotated and name not in draft.builtins:
            add_builtin(draft, "the file", name)


def _read_domain(draft: Draft, domain: Node) -> None:
    for entity in domain["entities"]:
        # One with roles or groups is a mapping.
        for name in entity.value if isinstance(entity.value, dict) else [entity.text]:
            if draft.named(entity.place, "entity", name):
                draft.expected.append(str(name))


def read_responses(draft: Draft, section: Node) -> None:
    """Those of retrieval intents, such as `utter_faq/hours`. Which others a bot says is up to its stories."""
    for name, variants in section.fields() if isinstance(section.value, dict) else ():
        if not is_retrieval(intent := name.removeprefix("utter_")):
            draft.skip_once(
                "responses", "Only retrieval intents' responses were taken. Stories choose the rest."
            )
            continue
        listed = list(variants) if isinstance(variants.value, list) else []
        plain = [v for v in listed if "text" in v and not (v["condition"] or v["channel"])]
        if not plain:
            draft.skip(variants.place, f"'{shown(name)}' has no text for every channel and condition.")
        elif text := draft.plain_variant(plain[0].place, [v["text"].raw for v in plain], r"\{\w+\}"):
            draft.response(plain[0].place, intent, text)
            if any(key not in ("text", "id", "metadata") for key in plain[0].value):
                draft.skip_once(plain[0].place, "Of a response, only the text was taken, here and below.")


def unfilled(draft: Draft, captured: set[str]) -> list[str]:
    """The domain's entities that no example annotates and no rule captures. Each is reported."""
    filled = captured | {annotation.name for example in draft.examples for annotation in example.entities}
    names = [name for name in dict.fromkeys(draft.expected) if draft.entity_name(name) not in filled]
    for name in names:
        draft.skip(
            f"entity '{shown(name)}'",
            "It is in the domain, but nothing will fill it: no example annotates it, and it is no lookup, "
            "regex or built-in. Unless only buttons set it, annotate examples or write a rule.",
        )
    return names
