"""Another tool's entities as word lists and `entity:` rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from rulefuse import limits
from rulefuse.data.example import Entry, Mark
from rulefuse.formats.draft import Draft, shown, within
from rulefuse.formats.vendors.rulebook import Rulebook
from rulefuse.formats.vendors.usage import NUMBER, Phrase, Use, find_uses, in_context, is_reliable, words


@dataclass
class _Words:
    """A word list in the making, where the first value given to a phrase holds."""

    values: dict[str, list[str]] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)

    def add(self, value: str, phrase: str) -> None:
        if phrase.casefold() not in self.seen:
            synonyms = self.values.setdefault(value, [])
            synonyms += [phrase] * (phrase.casefold() != value.casefold())
            self.seen |= {phrase.casefold(), value.casefold()}


def add_entities(draft: Draft, book: Rulebook) -> None:
    marked = defaultdict(list, draft.marked)
    kinds = list(dict.fromkeys([*draft.entries, *marked, *book.regexes, *draft.numbers]))
    within(len(kinds), limits.LISTS, "entities")
    canonical = {synonym.casefold(): value for value, group in draft.synonyms.items() for synonym in group}
    canonical |= {value.casefold(): value for value in draft.synonyms}
    declared = {kind: _declared(draft.entries.get(kind, {}), canonical) for kind in kinds}
    learned = {kind: _learned(draft, declared[kind], marked[kind], canonical) for kind in kinds}

    for kind in _with_possessives(draft).intersection(kinds):
        listed = {phrase: value for value, more in declared[kind].values.items() for phrase in (value, *more)}
        known = (learned[kind] | listed).items()
        learned[kind] |= {f"{text}'s": value for text, value in known if text[-1].isalpha()}

    # Only a slot's type needs the uses of its whole list, which may be long.
    watched = {kind: list(learned[kind]) for kind in kinds}
    for kind in kinds:
        if kind in draft.typed:
            watched[kind] += declared[kind].seen
    phrases = {text: words(text, book.language) for texts in watched.values() for text in texts}
    uses = find_uses(draft, set(phrases.values()), book.language) if draft.marked else {}

    for kind in kinds:
        if slots := Counter(mark.name for _, mark in marked[kind] if kind in draft.typed):
            keys = [NUMBER] if kind in draft.numbers else [phrases[text] for text in watched[kind]]
            for text, value in learned[kind].items():
                if kind not in draft.numbers or not text.isdecimal():
                    declared[kind].add(value, text)
            _add_slots(draft, book, kind, declared[kind], slots, _gather(uses, keys))
        else:
            _add_entity(
                book, kind, declared[kind], {t: (v, phrases[t]) for t, v in learned[kind].items()}, uses
            )
    _add_spare_synonyms(draft, book)


def _with_possessives(draft: Draft) -> set[str]:
    """The entities that the bot shows before an 's. `kitchen's` is one word, so the list needs it too."""
    slots = (re.findall(r"\{([^{}:]+)(?::[^{}]*)?\}[\[(]?['’]s\b", t.source) for t in draft.templates)
    return {kind for kinds in slots for kind in kinds if kind in draft.entries} | {
        mark.name
        for example in draft.examples
        for mark in example.entities
        if example.text.startswith(("'s ", "’s "), mark.end)
    }


def _declared(entries: dict[str, list[str]], canonical: dict[str, str]) -> _Words:
    result = _Words()
    for value, synonyms in entries.items():
        if synonyms or value.casefold() not in canonical:
            result.values.setdefault(value, []).extend(dict.fromkeys(synonyms))
            result.seen.update(phrase.casefold() for phrase in (value, *synonyms))
        else:
            result.add(canonical[value.casefold()], value)
    return result


def _learned(
    draft: Draft, declared: _Words, marked: list[tuple[str, Mark]], canonical: dict[str, str]
) -> dict[str, str]:
    """The marked phrases, and Rasa's synonyms of this entity's values, each with its value."""
    explicit = {text: mark.value for text, mark in marked if mark.value and mark.value != text}
    learned = explicit | {
        text: canonical.get(text.casefold(), text) for text, _ in marked if text not in explicit
    }
    for value in dict.fromkeys([*declared.values, *learned.values()]):
        for synonym in draft.synonyms.get(value, ()):
            learned.setdefault(synonym, value)
    return learned


def _add_entity(
    book: Rulebook,
    name: str,
    sure: _Words,
    learned: dict[str, tuple[str, Phrase]],
    uses: dict[Phrase, list[Use]],
) -> None:
    doubtful, keys = _Words(), []
    listed = frozenset(sure.seen)
    reliable = {
        phrase: is_reliable(name, uses.get(phrase, [])) for phrase in {p for _, p in learned.values()}
    }
    for text, (value, phrase) in learned.items():
        # An entry's value matches too, so a possessive must not bring in a doubtful word.
        _, plain = learned.get(text.removesuffix("'s"), (value, phrase))
        if text.casefold() in listed or reliable[plain]:
            sure.add(value, text)
        else:
            doubtful.add(value, text)
            keys.append(phrase)
    book.add_list(name, _entries(sure))
    if capture := book.capture(name, name):
        book.add_entity(name, capture)
    if doubtful.values:
        other = f"{name}_in_context"
        book.add_list(other, _entries(doubtful))
        _add_in_context(book, name, other, _gather(uses, keys))
        sample = shown(", ".join(sorted(doubtful.seen)), 200)
        book.skip(
            name, f"These also stand for other things, so they count only beside certain words: {sample}"
        )
    # Three different numbers with this mark say that any number may have it.
    if sum(len(p) == 1 and p[0].isdecimal() for p in reliable) >= 3 and name not in book.regexes:
        for pattern in in_context(name, f"(?<{book.draft.entity_name(name)}> @number)", uses.get(NUMBER, [])):
            book.add_entity(name, pattern)


def _add_slots(
    draft: Draft, book: Rulebook, kind: str, values: _Words, slots: Counter[str], uses: list[Use]
) -> None:
    """One type fills several slots, as a city does origin and destination; or one slot of another name."""
    book.add_list(kind, _entries(values))
    [(main, count)] = slots.most_common(1)
    anywhere = kind
    if draft.slots_only:
        plain = sum(not use.names for use in uses)
        anywhere = main if 4 * count >= 3 * slots.total() and plain <= slots.total() + 4 else ""
    if anywhere and (capture := book.capture(anywhere, kind)):
        book.add_entity(anywhere, capture)
    for slot in slots:
        if slot != anywhere:
            _add_in_context(book, slot, kind, uses)
            book.skip(slot, f"'{shown(kind)}' fills this slot only beside the words that the examples show.")


def _add_in_context(book: Rulebook, name: str, kind: str, uses: list[Use]) -> None:
    if capture := book.capture(name, kind):
        for pattern in in_context(name, capture, uses):
            book.add_entity(name, pattern)


def _add_spare_synonyms(draft: Draft, book: Rulebook) -> None:
    used = {entry.value for entries in book.lists.values() for entry in entries}
    spare = _Words(
        {value: list(dict.fromkeys(s)) for value, s in draft.synonyms.items() if value not in used}
    )
    if spare.values:
        book.add_list("unused_synonyms", _entries(spare))
        draft.skip(
            f"synonyms of {shown(', '.join(spare.values), 200)}",
            "No entity in this file has these values. They are in the list @unused_synonyms, which no rule "
            "uses. If the examples are in another file, import both in one zip.",
        )


def _gather(uses: dict[Phrase, list[Use]], phrases: Iterable[Phrase]) -> list[Use]:
    return [use for phrase in sorted(set(phrases)) for use in uses.get(phrase, [])]


def _entries(values: _Words) -> list[Entry]:
    within(len(values.values), limits.LIST_ENTRIES, "entries in one list")
    return [Entry(value, tuple(synonyms)) for value, synonyms in values.values.items()]
