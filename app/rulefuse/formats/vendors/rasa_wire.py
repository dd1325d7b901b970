"""The reply of Rasa's `/model/parse`: to a button's payload, and made from one of our answers."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import orjson
import regex

from rulefuse.data.answer import Answer, Entity
from rulefuse.data.settings import ProjectSettings
from rulefuse.formats.vendors import duckling
from rulefuse.values import local_time

RANKING_LENGTH = 10

_PAYLOAD = regex.compile(
    r"\s*+/(?<name>[^{@]++)(?:@(?<confidence>[^\s{]*+))?\s*+(?<slots>\{.*)?", regex.DOTALL
)
_BARE_NAME = regex.compile(r"\w[\w.:+-]*+(?:/[\w.:+-]++)?")
_NUMBER = regex.compile(r"[0-9]++\.?[0-9]*+|\.[0-9]++")


def payload_reply(text: str, intents: Collection[str], responses: Mapping[str, str]) -> bytes | None:
    """Unpacks `/intent@0.9{"slot": "value"}`. None if the text is a sentence, such as "/etc is full"."""
    found = _PAYLOAD.fullmatch(text)
    if found is None:
        return None
    name = found["name"].strip()
    if name not in intents and not _BARE_NAME.fullmatch(name):
        return None
    confidence = min(float(found["confidence"]), 1.0) if _NUMBER.fullmatch(found["confidence"] or "") else 1.0
    entities = _slots(text, found.start("slots")) if found["slots"] else []
    return _reply(text, [(name, confidence)], entities, responses)


def answer_reply(answer: Answer, settings: ProjectSettings, responses: Mapping[str, str]) -> bytes:
    """As in Rasa, a fallback leads the ranking, and has the threshold as its confidence."""
    fallback_intent, threshold = settings.fallback_intent, settings.threshold
    ranking = [(ranked.intent, ranked.confidence) for ranked in answer.ranking]
    if answer.intent is None:
        guesses = [guess for guess in ranking if guess[0] != fallback_intent]
        ranking = [(fallback_intent, threshold), *guesses]
    entities = [_found(entity, answer.text, settings) for entity in answer.entities]
    return _reply(answer.text, ranking, entities, responses)


def _found(entity: Entity, text: str, settings: ProjectSettings) -> dict[str, Any]:
    """Under the name of one of Duckling's dimensions, a resolved entity is all that Duckling's would be."""
    fields = _entity(entity.name, entity.value, entity.start, entity.end, "Rulefuse")
    fields["confidence_entity"] = entity.confidence
    for part, label in (("role", entity.role), ("group", entity.group)):
        if label is not None:
            fields |= {part: label, f"confidence_{part}": entity.confidence}
    if entity.resolved:
        info, start = duckling.additional_info(
            entity, text, settings.language, lambda: local_time(None, settings.timezone)
        )
        fields["additional_info"] = info
        if entity.resolved["type"] in duckling.DIMENSIONS.get(entity.name, ()):
            fields |= {"value": duckling.value_of(info), "confidence": entity.confidence}
            fields |= {"start": start, "text": text[start : entity.end]}
            fields["extractor"] = "DucklingEntityExtractor"
    return fields


def _reply(
    text: str, ranking: list[tuple[str, float]], entities: list[dict[str, Any]], responses: Mapping[str, str]
) -> bytes:
    """Stories know `faq/hours` as `faq`; the response selector says which of its responses to give."""
    totals: dict[str, float] = {}
    for name, confidence in ranking:
        totals[_base(name)] = min(totals.get(_base(name), 0.0) + confidence, 1.0)
    first, *others = ({"name": name, "confidence": total} for name, total in totals.items())
    others.sort(key=lambda intent: -totals[str(intent["name"])])
    reply = {
        "text": text,
        "intent": first,
        "entities": entities,
        "intent_ranking": [first, *others][:RANKING_LENGTH],
    }
    if selector := _response_selector(ranking, responses):
        reply["response_selector"] = selector
    return orjson.dumps(reply)


def is_retrieval(name: str) -> bool:
    return _base(name) != name


def _base(name: str) -> str:
    parts = name.split("/")
    return parts[0] if len(parts) == 2 and all(parts) else name


def _response_selector(ranking: list[tuple[str, float]], responses: Mapping[str, str]) -> dict[str, Any]:
    """Also for the runners-up, which an action may offer as buttons."""
    ranked = [{"intent_response_key": n, "confidence": share} for n, share in ranking if is_retrieval(n)]
    groups: dict[str, list[dict[str, Any]]] = {}
    for response in ranked:
        groups.setdefault(_base(str(response["intent_response_key"])), []).append(response)
    if not groups:
        return {}
    # `default` is the selector that Rasa trains on all retrieval intents together.
    return {
        key: {
            "response": _selected(group[0], responses),
            "ranking": group,
        }
        for key, group in {"default": ranked, **groups}.items()
    } | {"all_retrieval_intents": list(groups)}


def _selected(best: dict[str, Any], responses: Mapping[str, str]) -> dict[str, Any]:
    name = best["intent_response_key"]
    texts = {"responses": [{"text": responses[name]}]} if name in responses else {}
    return best | {"utter_action": f"utter_{name}"} | texts


def _slots(text: str, start: int) -> list[dict[str, Any]]:
    """As in Rasa, a list gives one entity an item, and slots that are not JSON leave the intent alone."""
    try:
        slots, end = json.JSONDecoder().raw_decode(text, start)
        # Encoded here, because orjson refuses long integers, deep nesting and lone surrogates.
        pairs = [
            [orjson.Fragment(json.dumps(part, allow_nan=False)) for part in (name, value)]
            for name, values in slots.items()
            for value in (values if isinstance(values, list) else [values])
        ]
    except (ValueError, RecursionError):
        return []
    return [_entity(name, value, start, end, "RegexMessageHandler") for name, value in pairs]


def _entity(name: object, value: object, start: int, end: int, extractor: str) -> dict[str, Any]:
    """Opsdroid drops an entity that lacks the last two fields."""
    return {
        "entity": name,
        "value": value,
        "start": start,
        "end": end,
        "confidence_entity": 1.0,
        "extractor": extractor,
    }
