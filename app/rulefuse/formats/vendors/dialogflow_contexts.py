"""A Dialogflow ES agent's contexts as follow-ups, and its texts as responses.

An intent with an input context can match only while that is active: for as many turns as the lifespan that
was last given to it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, FollowUp, primary_language, shown

VARIABLE = r"\$[A-Za-z_]|#[\w-]+\.\w"
_DEFAULT_LIFESPAN = 5


@dataclass(frozen=True, eq=False)
class Intent:
    """`name` is None for a fallback. `sets` has the lifespan of each output context."""

    place: str
    name: str | None
    phrases: frozenset[str]
    needs: frozenset[str]
    sets: dict[str, int]
    resets: bool

    @classmethod
    def of(cls, name: str | None, head: Node, phrases: frozenset[str]) -> "Intent":
        sets = {
            _name(context): context["lifespan"].offset if _has_lifespan(context) else _DEFAULT_LIFESPAN
            for response in head["responses"]
            for context in response["affectedContexts"]
        }
        resets = any(response["resetContexts"].flag for response in head["responses"])
        return cls(head.place, name, phrases, frozenset(map(_name, head["contexts"])), sets, resets)


def _name(context: Node) -> str:
    return (context["name"] if isinstance(context.value, dict) else context).text.lower()


def _has_lifespan(context: Node) -> bool:
    return "lifespan" in context and context["lifespan"].offset >= 0


def add_follow_ups(draft: Draft, intents: Sequence[Intent]) -> None:
    setters: dict[str, dict[str | None, int]] = defaultdict(dict)
    clearers: dict[str, set[str | None]] = defaultdict(set)
    renewed_by_fallback, set_by_event = set(), set()
    for intent in intents:
        for context, lifespan in intent.sets.items():
            if not lifespan:
                clearers[context] |= {intent.name} - {None}
            elif intent.name is None and context in intent.needs:
                renewed_by_fallback.add(context)
            else:
                setters[context][intent.name] = lifespan
                if intent.name and not intent.phrases:
                    set_by_event.add(context)
    known = {context: found for context, found in setters.items() if context not in set_by_event}
    chosen = {i: c for i in intents if i.name and i.phrases and (c := _context_of(draft, i, known))}
    resetting = frozenset(intent.name for intent in intents if intent.resets and intent.name)
    sharing: dict[str, set[str]] = defaultdict(set)
    for intent, context in chosen.items():
        for phrase in intent.phrases:
            sharing[phrase].add(context)
    for intent, context in chosen.items():
        # Where two active contexts have the same phrase, such as "yes", it answers the newer one.
        contested = set[str]().union(*(sharing[p] for p in intent.phrases if len(sharing[p]) > 1))
        rivals = frozenset(name for other in contested for name in known[other])
        rival_turns = max((max(known[other].values()) for other in contested - {context}), default=0)
        if rivals:
            reason = "Where follow-ups share a phrase, only those of the newest context are in the running."
            draft.skip_once(intent.place, reason)
        for lifespan in sorted(set(known[context].values())):
            starts = frozenset(name for name, turns in known[context].items() if turns == lifespan)
            shorter = {name for name, turns in known[context].items() if turns < lifespan}
            ends, retries = resetting | clearers[context] | shorter, context in renewed_by_fallback
            draft.follow_ups.append(
                FollowUp(intent.place, str(intent.name), starts, lifespan, ends, rivals, rival_turns, retries)
            )


def _context_of(draft: Draft, intent: Intent, setters: dict[str, dict[str | None, int]]) -> str | None:
    """A pattern can test one context, so of several the one that is active most seldom."""
    usable = sorted(context for context in intent.needs if set(setters.get(context, ())) - {intent.name})
    chosen = min(usable, key=lambda c: (len(setters[c]), max(setters[c].values())), default=None)
    for context in sorted(intent.needs - {chosen}):
        needs = f"'{shown(intent.name or '')}' needs the context '{shown(context)}'"
        if chosen is None or context not in usable:
            draft.skip(intent.place, f"{needs}, which an event or your code sets. No after: line tests it.")
        elif setters[context] != setters[chosen]:
            draft.skip(intent.place, f"{needs} too, but its after: lines test only '{shown(chosen)}'.")
    return chosen


def add_response(draft: Draft, name: str, head: Node) -> None:
    """The texts for all platforms, one a line, or else those for the Assistant."""
    messages = [
        message
        for response in head["responses"]
        for message in response["messages"]
        if speaks(draft, message["lang"]) and not message["condition"]
    ]
    variants = [
        _texts(m["speech"]) for m in messages if not m["platform"] and m["type"].text in ("0", "message")
    ]
    if not any(variants):
        simple = [m["items"] or [m] for m in messages if m["type"].text == "simple_response"]
        variants = [[_spoken(item) for item in items] for items in simple]
    if text := joined(draft, head.place, variants):
        draft.response(head.place, name, text)


def speaks(draft: Draft, tag: Node) -> bool:
    return primary_language(tag.text) in (None, primary_language(draft.language or ""))


def joined(draft: Draft, place: str, messages: Sequence[Sequence[str]]) -> str:
    """One of each message's variants. Empty if any cannot be had, since half a response may mislead."""
    texts = [draft.plain_variant(place, variants, VARIABLE) for variants in messages if any(variants)]
    return "\n".join(texts) if all(texts) else ""


def _spoken(item: Node) -> str:
    """The text on the screen is often only the caption of a card, so it stands in for markup alone."""
    speech = item["textToSpeech"].text
    return speech if speech and not speech.startswith("<") else item["displayText"].text


def _texts(speech: Node) -> list[str]:
    return speech.texts if isinstance(speech.value, list) else [speech.text]
