"""Another tool's entities as word lists and rules.

A list becomes a `lookup:`, which a trained tagger may overrule. What the tool matched by pattern wherever it
stood, a regex or a built-in, becomes an `entity:` rule.
"""

from collections import Counter
from dataclasses import dataclass, field

from rulefuse import limits
from rulefuse.data.example import Entry
from rulefuse.formats.draft import Draft, shown, within
from rulefuse.formats.vendors.rulebook import Rulebook


@dataclass
class _Words:
    """A word list in the making, where the first value given to a phrase holds."""

    values: dict[str, list[str]] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)

    def add(self, value: str, phrase: str) -> None:
        if phrase.casefold() not in self.seen:
            synonyms = self.values.setdefault(value, [])
            if phrase.casefold() != value.casefold():
                synonyms.append(phrase)
            self.seen |= {phrase.casefold(), value.casefold()}

    def entries(self) -> list[Entry]:
        within(len(self.values), limits.LIST_ENTRIES, "entries in one list")
        return [Entry(value, tuple(synonyms)) for value, synonyms in self.values.items()]


def add_entities(draft: Draft, book: Rulebook) -> None:
    kinds = list(dict.fromkeys([*draft.entries, *draft.annotated, *book.regexes, *draft.builtins]))
    within(len(kinds), limits.LISTS, "entities")
    canonical = {synonym.casefold(): value for value, group in draft.synonyms.items() for synonym in group}
    canonical |= {value.casefold(): value for value in draft.synonyms}
    types = Counter(slot for slots in draft.slots.values() for slot in slots)
    for kind in kinds:
        book.add_list(kind, _words(draft, kind, canonical).entries())
        slots = draft.slots.get(kind, {})
        if not (slots and draft.slots_only) and kind not in slots:
            book.add_capture("lookup", kind, book.listed(kind))
            # With annotations, a tagger would overrule the lookup.
            yields = kind in draft.outermost and kind not in draft.annotated
            book.add_capture("lookup" if yields else "entity", kind, book.patterns(kind))
        for slot, intents in slots.items():
            # `origin` may be an airport in one intent and a city in another, where Boston is not BOS.
            local = types[slot] > 1 and any(draft.entries.get(kind, {}).values())
            for intent in intents if local and intents else [None]:
                book.add_capture("lookup", slot, book.listed(kind) + book.patterns(kind), intent)
    _add_spare_synonyms(draft, book)


def _words(draft: Draft, kind: str, canonical: dict[str, str]) -> _Words:
    """The declared entries, the annotated words, and Rasa's synonyms of their values."""
    words = _Words()
    for value, synonyms in draft.entries.get(kind, {}).items():
        if synonyms or value.casefold() not in canonical:
            words.values.setdefault(value, []).extend(dict.fromkeys(synonyms))
            words.seen.update(phrase.casefold() for phrase in (value, *synonyms))
        else:
            words.add(canonical[value.casefold()], value)
    # The dates and numbers that happen to be annotated add nothing to a built-in type.
    annotated = [] if kind in draft.builtins and kind in draft.slots else draft.annotated.get(kind, [])
    # Sorted, so that the list does not depend on the order of the examples, which an export changes.
    for _, text, value in sorted(
        (not annotation.value, text, annotation.value or "") for text, annotation in annotated
    ):
        words.add(value or canonical.get(text.casefold(), text), text)
    for value in list(words.values):
        for synonym in draft.synonyms.get(value, ()):
            words.add(value, synonym)
    return words


def _add_spare_synonyms(draft: Draft, book: Rulebook) -> None:
    used = {entry.value for entries in book.lists.values() for entry in entries}
    spare = _Words(
        {value: list(dict.fromkeys(s)) for value, s in draft.synonyms.items() if value not in used}
    )
    if spare.values:
        book.add_list("unused_synonyms", spare.entries())
        draft.skip(
            f"synonyms of {shown(', '.join(spare.values), 200)}",
            "No entity in this file has these values. They are in the list @unused_synonyms, which no rule "
            "uses. If the examples are in another file, import both in one zip.",
        )
