"""Microsoft's two formats: a LUIS app (schema 2 to 7) and a Conversational Language Understanding project."""

from collections.abc import Iterator

from rulefuse.data.example import Mark
from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, code_points, language_tag, shown
from rulefuse.formats.vendors.builtins import add_builtin


def has_labels(root: Node, *keys: str) -> bool:
    """Whether it is a bare list of utterances, as a batch test is, with entities given by these keys."""
    items = [item for item in root if "text" in item] if isinstance(root.value, list) else []
    labels = (
        label for item in items if isinstance(item["entities"].value, list) for label in item["entities"]
    )
    return any(all(key in label for key in keys) for label in labels) and all("intent" in i for i in items)


def read_luis(draft: Draft, app: Node) -> None:
    draft.language = language_tag(app["culture"].text)
    for closed in app["closedLists"]:
        for entry in closed["subLists"]:
            draft.entry(entry.place, closed["name"].text, entry["canonicalForm"].text, entry["list"].texts)
    for entity in (*app["regex_entities"], *app["regexEntities"]):
        draft.regex(entity.place, entity["name"].text, entity["regexPattern"].raw)
    for entity in (*app["prebuiltEntities"], *app["bing_entities"]):
        name = (entity["name"] if isinstance(entity.value, dict) else entity).text
        add_builtin(draft, entity.place, name)
    draft.wildcards |= {entity["name"].text for entity in app["patternAnyEntities"]}
    for feature in (*app["model_features"], *app["phraselists"], *app["regex_features"]):
        draft.skip(feature.place, f"'{shown(feature['name'].text)}' is a feature of LUIS's model, no entity.")
    composites = {entity["name"].text: entity.place for entity in app["composites"]}
    for name, place in composites.items():
        draft.skip(place, f"'{shown(name)}' is made of other entities, which are found one by one.")
    for pattern in app["patterns"]:
        if (intent := pattern["intent"].text) == "None":
            draft.skip(pattern.place, "A rule cannot answer None. Add out-of-scope examples instead.")
        else:
            draft.template(pattern.place, intent, pattern["pattern"].text)
    for utterance in app["utterances"]:
        labels = dict(_luis_annotations(utterance["text"].raw, utterance["entities"]))
        types = {annotation.name: kind for annotation, kind in labels.items() if kind}
        _utterance(
            draft,
            utterance,
            [annotation for annotation in labels if annotation.name not in composites],
            types,
        )
    _report_unused(draft, app["intents"], "name")


def _luis_annotations(text: str, labels: Node) -> Iterator[tuple[Mark, str]]:
    """A role is the annotation's name, as in LUIS's replies, and then comes with its entity."""
    pending = list(labels)
    for label in pending:
        if label["children"]:
            pending += label["children"]
            continue
        # Schema 3 writes a child as Parent::Child, and later ones give it a role.
        entity, _, child = label["entity"].text.partition("::")
        role = label["role"].text or child
        start, end = label["startPos"].offset, label["endPos"].offset + 1
        yield Mark(role or entity, code_points(text, start), code_points(text, end)), role and entity


def read_clu(draft: Draft, project: Node) -> None:
    draft.language = language_tag(project["metadata"]["language"].text)
    assets = project["assets"]
    for entity in assets["entities"]:
        name = entity["category"].text
        for entry in entity["list"]["sublists"]:
            synonyms = [value for group in entry["synonyms"] for value in group["values"].texts]
            draft.entry(entry.place, name, entry["listKey"].text, synonyms)
        for expression in entity["regex"]["expressions"]:
            draft.regex(expression.place, name, expression["regexPattern"].raw)
        for prebuilt in entity["prebuilts"]:
            add_builtin(draft, prebuilt.place, name, prebuilt["category"].text)
        if entity["requiredComponents"] and name in draft.builtins:
            # Then not every match of the built-in is this entity.
            draft.slot(name, name)
    for utterance in assets["utterances"]:
        text, annotations = utterance["text"].raw, []
        for label in utterance["entities"]:
            start = label["offset"].offset
            end = start + label["length"].offset
            annotations.append(Mark(label["category"].text, code_points(text, start), code_points(text, end)))
        _utterance(draft, utterance, annotations, {})
    _report_unused(draft, assets["intents"], "category")


def _utterance(draft: Draft, utterance: Node, annotations: list[Mark], types: dict[str, str]) -> None:
    intent, test = utterance["intent"].text, utterance["dataset"].text.lower() == "test"
    place, text = utterance.place, utterance["text"].raw
    draft.example(
        place, text, None if intent == "None" else intent, test=test, annotations=annotations, types=types
    )


def _report_unused(draft: Draft, intents: Node, key: str) -> None:
    used = {"None", *(example.intent for example in draft.examples), *(t.owner for t in draft.templates)}
    for intent in intents:
        if intent[key].text not in used:
            draft.no_examples(intent.place, intent[key].text)
