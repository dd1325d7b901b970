"""What a reader has found so far. All that is taken passes here, and is checked or reported."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rulefuse import limits
from rulefuse.data.example import Example
from rulefuse.data.validation import UNSTORABLE, name_fault, text_fault
from rulefuse.errors import InvalidInput, TooLarge
from rulefuse.formats.contents import Skipped
from rulefuse.patterns.bounds import ENTRY_WORDS
from rulefuse.text.tokenizer import tokenize

MAX_REPORTED = 10_000
MAX_PATTERNS = 2_000


class Mark(NamedTuple):
    """An entity marked in an example. `kind` is its type, in tools that tell a slot's name from its type."""

    name: str
    start: int
    end: int
    value: str = ""
    kind: str = ""


class Foreign(NamedTuple):
    """A regex or a template in the other tool's syntax, and the entity or intent that it belongs to."""

    place: str
    owner: str
    source: str


@dataclass
class Draft:
    format: str = ""
    language: str | None = None
    file: str = ""
    """The member of a zip that is being read."""
    examples: list[Example] = field(default_factory=list)
    marks: dict[int, list[Mark]] = field(default_factory=dict)
    """By index into `examples`."""
    messages: list[str] = field(default_factory=list)
    entries: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """Entity, value, synonyms."""
    synonyms: dict[str, list[str]] = field(default_factory=dict)
    """Rasa's synonyms, which name a value but no entity."""
    regexes: list[Foreign] = field(default_factory=list)
    templates: list[Foreign] = field(default_factory=list)
    wildcards: set[str] = field(default_factory=set)
    """Entities that stand for any words in a template."""
    numbers: list[str] = field(default_factory=list)
    """Entities that are the other tool's built-in number."""
    slots_only: bool = False
    """The other tool finds an entity only where it fills a slot."""
    _skipped: list[Skipped] = field(default_factory=list)
    _said: set[str] = field(default_factory=set)
    _skips: int = 0
    _phrases: int = 0

    def skip(self, place: str, reason: str) -> None:
        self._skips += 1
        if self._skips <= MAX_REPORTED:
            self._skipped.append(Skipped(shown(self._within(place), 300), shown(reason, 600)))
        elif self._skips > limits.EXAMPLES:
            first = self._skipped[0]
            raise TooLarge(f"Too much of the file is unusable, starting at {first.place}: {first.reason}")

    def skip_once(self, place: str, reason: str) -> None:
        if reason not in self._said:
            self._said.add(reason)
            self.skip(place, reason)

    def skipped(self) -> list[Skipped]:
        rest = self._skips - MAX_REPORTED
        return self._skipped + [Skipped("the file", f"{rest:,} more things were skipped.")] * (rest > 0)

    def usable(self, place: str, what: str, text: str, limit: int = limits.MESSAGE_CHARS) -> bool:
        return self._sound(place, what, text, text_fault(text, limit))

    def named(self, place: str, what: str, name: str) -> bool:
        return self._sound(place, f"{what}'s name", name, name_fault(name))

    def _sound(self, place: str, what: str, text: str, fault: str | None) -> bool:
        if fault:
            subject = f"The {what} '{shown(text)}'" if text.strip() else f"The {what}"
            self.skip(place, f"{subject} {fault}.")
        return fault is None

    def example(
        self, place: str, text: str, intent: str | None, *, test: bool = False, marks: Sequence[Mark] = ()
    ) -> None:
        """Another tool's example, whose outer spaces mean nothing."""
        if not self.exact(place, Example(text.strip(), intent, test)):
            return
        shift = len(text) - len(text.lstrip())
        for mark in marks:
            marked = text[mark.start : mark.end]
            if not (0 <= mark.start < mark.end <= len(text) and marked.strip()):
                self.skip(place, f"The entity '{shown(mark.name)}' marks no words. The example was taken.")
            elif all(
                self.named(place, "entity", name) for name in {mark.name, mark.kind or mark.name}
            ) and all(self._phrase(place, phrase) for phrase in {marked, mark.value or marked}):
                start = mark.end - len(marked.lstrip()) - shift
                moved = mark._replace(start=start, end=start + len(marked.strip()))
                self.marks.setdefault(len(self.examples) - 1, []).append(moved)

    def exact(self, place: str, example: Example) -> bool:
        taken = self.usable(place, "text", example.text) and (
            example.intent is None or self.named(place, "intent", example.intent)
        )
        if taken:
            self.examples.append(example)
            within(len(self.examples), limits.EXAMPLES, "examples")
        return taken

    def message(self, place: str, text: str) -> None:
        if self.usable(place, "text", text):
            self.messages.append(text)
            within(len(self.messages), limits.MESSAGES, "messages")

    def unlabelled(self, place: str, text: str) -> None:
        """A text without an intent, among others that have one."""
        before = len(self.messages)
        self.message(place, text)
        if len(self.messages) > before and self._skips < limits.EXAMPLES:
            self.skip(
                place, f"'{shown(text)}' has no intent: taken as an unlabelled message, not an example."
            )

    def entry(self, place: str, entity: str, value: str, synonyms: Iterable[str] = ()) -> None:
        if self.named(place, "entity", entity) and self._phrase(place, value):
            known = self.entries.setdefault(entity, {}).setdefault(value, [])
            known += [synonym for synonym in synonyms if synonym != value and self._phrase(place, synonym)]
            within(len(self.entries), limits.LISTS, "word lists")

    def synonym(self, place: str, value: str, synonym: str) -> None:
        if self._phrase(place, value) and self._phrase(place, synonym):
            self.synonyms.setdefault(value, []).append(synonym)

    def regex(self, place: str, entity: str, regex: str) -> None:
        self._foreign(self.regexes, place, entity, regex)

    def template(self, place: str, intent: str, template: str) -> None:
        self._foreign(self.templates, place, intent, template)

    def builtin(self, place: str, name: str, *, number: bool) -> None:
        if not number:
            self.skip(place, f"The built-in entity '{shown(name)}' has no counterpart here.")
        elif self.named(place, "entity", name):
            self.numbers.append(name)

    def no_examples(self, place: str, intent: str) -> None:
        self.skip(place, f"The intent '{shown(intent)}' has no examples.")

    def _foreign(self, into: list[Foreign], place: str, owner: str, source: str) -> None:
        if self.named(place, "pattern", owner) and self.usable(place, "pattern", source):
            into.append(Foreign(self._within(place), owner, source))
            within(len(into), MAX_PATTERNS, "regexes or patterns")

    def _phrase(self, place: str, phrase: str) -> bool:
        self._phrases += 1
        within(self._phrases, 4 * limits.LIST_ENTRIES, "list entries and synonyms")
        if not self.usable(place, "list entry", phrase):
            return False
        plain = phrase[0].isalnum() and len(phrase) < ENTRY_WORDS // 4
        if not (plain or 0 < len(tokenize(phrase)) <= ENTRY_WORDS):
            self.skip(place, f"The list entry '{shown(phrase)}' has no words, or over {ENTRY_WORDS}.")
            return False
        return True

    def _within(self, place: str) -> str:
        return f"{self.file}, {place}" if self.file else place


def shown(text: str, limit: int = 60) -> str:
    """Users' text, cut short and safe to put in a message."""
    return UNSTORABLE.sub("\ufffd", text[:limit]) + "…" * (len(text) > limit)


def rule_file(text: str) -> str:
    """A rule file is kept as it is written, so a character that cannot be stored refuses all of it."""
    if found := UNSTORABLE.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise InvalidInput(f"At line {line}: the rules hold U+{ord(found[0]):04X}, which is not text.")
    return text


def within(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise TooLarge(f"The file holds more than {limit:,} {things}.")


def primary_language(tag: str) -> str | None:
    """`de` for `de-AT`."""
    found = re.match(r"[a-z]{2,3}(?![a-z])", tag.lower())
    return found[0] if found else None


def join_chunks(chunks: Iterable[tuple[str, str, str]]) -> tuple[str, list[Mark]]:
    """An example kept as pieces of (text, slot, kind). Plain words have no slot."""
    pieces, marks, length = [], [], 0
    for text, slot, kind in chunks:
        if slot:
            marks.append(Mark(slot, length, length + len(text), kind=kind or slot))
        pieces.append(text)
        length += len(text)
    return "".join(pieces), marks


def code_points(text: str, units: int) -> int:
    """The offset that a tool which counts UTF-16 units means."""
    if text.isascii() or units < 0 or len(text) > limits.MESSAGE_CHARS:
        return units
    encoded = text.encode("utf-16-le", "surrogatepass")
    beyond = max(0, units - len(encoded) // 2)
    return len(encoded[: 2 * units].decode("utf-16-le", "surrogatepass")) + beyond
