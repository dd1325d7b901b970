"""What a reader has found so far. All that is taken passes here, and is checked or reported."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from zoneinfo import available_timezones

import regex

from rulefuse import limits
from rulefuse.data.conversation import Utterance
from rulefuse.data.example import ORIGINS, Example, ExampleOrigin, Mark, in_order
from rulefuse.data.validation import UNSTORABLE, annotation_fault, name_fault, text_fault
from rulefuse.errors import InvalidInput, TooLarge
from rulefuse.formats.contents import Contents, Skipped
from rulefuse.formats.decode import UTF_8, decoded
from rulefuse.formats.documents import Node
from rulefuse.patterns import is_name
from rulefuse.patterns.bounds import ENTRY_WORDS
from rulefuse.text.tokenizer import fold, tokenize

MAX_REPORTED = 10_000
MAX_PATTERNS = 2_000
# A name, and the number that tells it from another conversation of that name.
_ID_CHARS = 2 * limits.NAME_CHARS


class Foreign(NamedTuple):
    """A regex or a template in the other tool's syntax, and the entity or intent that it belongs to."""

    place: str
    owner: str
    source: str


@dataclass(frozen=True)
class FollowUp:
    """The intent is in the running for `turns` after one of `starts`, or until one of `ends`.

    It also gives way for `rival_turns` after one of `rivals`. With `retries`, fallbacks prolong it.
    """

    place: str
    intent: str
    starts: frozenset[str | None]
    turns: int | None
    ends: frozenset[str | None]
    rivals: frozenset[str | None] = frozenset()
    rival_turns: int = 0
    retries: bool = False


@dataclass
class Draft:
    format: str = ""
    language: str | None = None
    file: str = ""
    """The member of a zip that is being read."""
    named_encoding: str | None = None
    encoding: str = UTF_8
    """Of the first file that is not UTF-8, with a line of it in `encoding_sample`."""
    encoding_sample: str | None = None
    stored: bool = False
    """A project's own files, whose names may date from before control characters were refused."""
    examples: list[Example] = field(default_factory=list)
    annotated: dict[str, list[tuple[str, Mark]]] = field(default_factory=dict)
    """The other tool's annotations with their words, by the entity's type."""
    slots: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """The slots that each type fills, as a city does origin and destination, and in which intents."""
    messages: list[str] = field(default_factory=list)
    responses: dict[str, str] = field(default_factory=dict)
    conversations: dict[str, list[Utterance]] = field(default_factory=dict)
    entries: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """Entity, value, synonyms."""
    synonyms: dict[str, list[str]] = field(default_factory=dict)
    """Rasa's synonyms, which name a value but no entity."""
    regexes: list[Foreign] = field(default_factory=list)
    templates: list[Foreign] = field(default_factory=list)
    follow_ups: list[FollowUp] = field(default_factory=list)
    wildcards: set[str] = field(default_factory=set)
    """Entities that stand for any words in a template."""
    open_lists: bool = False
    """A slot of a template takes its list's entries, and any other words as well."""
    builtins: dict[str, dict[str, None]] = field(default_factory=dict)
    """The names of our built-in values that each entity stands for."""
    outermost: set[str] = field(default_factory=set)
    """The built-ins that the other tool does not find inside a longer one."""
    expected: list[str] = field(default_factory=list)
    """The entities of a Rasa domain."""
    settings: dict[str, Any] = field(default_factory=dict)
    slots_only: bool = False
    """The other tool finds an entity only where it fills a slot."""
    several_locales: bool = False
    """Each has its own copy of most examples, such as en-US and en-GB."""
    notes: list[str] = field(default_factory=list)
    """Comments for the rule file."""
    own: Node | None = None
    """What our Rasa export wrote beside Rasa's data."""
    _names: dict[str, str] = field(default_factory=dict)
    _skipped: list[Skipped] = field(default_factory=list)
    _said: set[str] = field(default_factory=set)
    _taken: set[Example] = field(default_factory=set)
    _skips: int = 0
    _phrases: int = 0
    _turns: int = 0

    def decode(self, data: bytes) -> str:
        result = decoded(data, self.named_encoding)
        if self.encoding == UTF_8 != result.encoding:
            self.encoding, self.encoding_sample = result.encoding, shown(result.sample or "", 200)
        return result.text

    def contents(self, **parts: Any) -> Contents:
        found: dict[str, Any] = {
            "examples": self.examples,
            "messages": self.messages,
            "responses": self.responses,
            "conversations": self.conversations,
            "skipped": self.skipped(),
        }
        found |= {
            "encoding": self.encoding,
            "encoding_sample": self.encoding_sample,
            "settings": self.settings,
        }
        return Contents(**{"format": self.format, "language": self.language, **found, **parts})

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
        fault = text_fault(name, limits.NAME_CHARS) if self.stored else name_fault(name)
        return self._sound(place, f"{what}'s name", name, fault)

    def _sound(self, place: str, what: str, text: str, fault: str | None) -> bool:
        if fault:
            subject = f"The {what} '{shown(text)}'" if text.strip() else f"The {what}"
            self.skip(place, f"{subject} {fault}.")
        return fault is None

    def example(
        self,
        place: str,
        text: str,
        intent: str | None,
        *,
        test: bool = False,
        annotations: Sequence[Mark] = (),
        types: Mapping[str, str] | None = None,
        origin: ExampleOrigin = "written",
    ) -> None:
        """Another tool's example, whose outer spaces mean nothing. `types` has the type of each slot."""
        if self.several_locales:
            if (copy := Example(text.strip(), intent, test, tuple(annotations))) in self._taken:
                return
            self._taken.add(copy)
        if not self.exact(place, Example(text.strip(), intent, test, origin=origin)) or not annotations:
            return
        shift, kept = len(text) - len(text.lstrip()), []
        for annotation in self._sound_annotations(place, text, annotations):
            words, kind = text[annotation.start : annotation.end], (types or {}).get(annotation.name)
            start, words = annotation.end - len(words.lstrip()) - shift, words.strip()
            kept.append(
                replace(
                    annotation, name=self.entity_name(annotation.name), start=start, end=start + len(words)
                )
            )
            if (not kind or self.named(place, "entity", kind)) and all(
                self._phrase(place, phrase) for phrase in {words, annotation.value or words}
            ):
                # In a word list, a test's value would be known before it is asked for.
                if not test:
                    self.annotated.setdefault(kind or annotation.name, []).append((words, kept[-1]))
                if kind:
                    self.slot(kind, annotation.name, intent)
        self.examples[-1] = replace(self.examples[-1], entities=in_order(kept))

    def slot(self, kind: str, name: str, intent: str | None = None) -> None:
        intents = self.slots.setdefault(kind, {}).setdefault(name, [])
        if intent and intent not in intents[-1:]:
            intents.append(intent)

    def timezone(self, zone: Node) -> None:
        if zone.text and zone.text in available_timezones():
            self.settings["timezone"] = zone.text
        elif zone.text:
            self.skip(zone.place, f"'{shown(zone.text)}' is no time zone that is known here.")

    def exact(self, place: str, example: Example) -> bool:
        taken = self.usable(place, "text", example.text) and (
            example.intent is None or self.named(place, "intent", example.intent)
        )
        if taken:
            if example.entities:
                annotations = self._sound_annotations(place, example.text, example.entities)
                example = replace(example, entities=in_order(annotations))
            self.examples.append(example.trimmed())
            within(len(self.examples), limits.EXAMPLES, "examples")
        return taken

    def _sound_annotations(self, place: str, text: str, annotations: Sequence[Mark]) -> list[Mark]:
        faults = {annotation: annotation_fault(annotation, text) for annotation in annotations}
        for annotation, fault in faults.items():
            if fault:
                self.skip(place, f"The entity '{shown(annotation.name)}' {fault}. The example was taken.")
        return [annotation for annotation, fault in faults.items() if not fault]

    def entity_name(self, wanted: str) -> str:
        """The entity's own name, or the nearest that a rule can hold."""
        if wanted not in self._names:
            name = self._names[wanted] = nearest_name(wanted)
            if name != wanted:
                self.skip(
                    f"entity '{shown(wanted)}'", f"A rule cannot hold this name, so it is now '{name}'."
                )
        return self._names[wanted]

    def message(self, place: str, text: str) -> None:
        if self.usable(place, "text", text):
            self.messages.append(text.strip())
            within(len(self.messages), limits.MESSAGES, "messages")

    def unlabelled(self, place: str, text: str) -> None:
        """A text without an intent, among others that have one."""
        before = len(self.messages)
        self.message(place, text)
        if len(self.messages) > before and self._skips < limits.EXAMPLES:
            self.skip(
                place, f"'{shown(text)}' has no intent: taken as an unlabelled message, not an example."
            )

    def response(self, place: str, intent: str, text: str) -> None:
        named = self.named(place, "intent", intent)
        sound = named and self.usable(place, "response", text, limits.RESPONSE_CHARS)
        if sound and self.responses.setdefault(intent, text) != text:
            self.skip(place, f"'{shown(intent)}' has another response already, which was kept.")

    def plain_variant(self, place: str, variants: Iterable[str], template: str) -> str:
        """Of the texts that another tool picks one from, the first in which `template` finds no variable."""
        texts = [text for text in map(str.strip, variants) if text]
        plain = next((text for text in texts if not re.search(template, text)), "")
        if texts and not plain:
            self.skip(place, f"The response '{shown(texts[0])}' has a variable. Responses are plain text.")
        elif len(texts) > 1:
            self.skip_once(place, "Of a response's variants, the first was taken, here and below.")
        return plain

    def turn(self, place: str, conversation: str, turn: Utterance) -> None:
        """Its text must be taken as an example or a message too."""
        if conversation in self.conversations or self.usable(place, "conversation", conversation, _ID_CHARS):
            self.conversations.setdefault(conversation, []).append(turn)
            self._turns += 1
            within(self._turns, limits.TURNS, "turns of conversations")

    def said(self, place: str, conversation: str, example: Example | None, message: str = "") -> None:
        """A turn that is an example, or else a message. Among a log's turns, one without a label is usual."""
        if example is not None:
            if self.exact(place, example):
                self.turn(place, conversation, Utterance(self.examples[-1].text, self.examples[-1].intent))
            return
        before = len(self.messages)
        self.message(place, message)
        if len(self.messages) > before:
            self.turn(place, conversation, Utterance(self.messages[-1], None, labelled=False))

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

    def report_lookalikes(self) -> None:
        """Names that differ only in case, Unicode form or a full stop are most often a typo."""
        intents = dict.fromkeys(example.intent for example in self.examples)
        for kind, names in (("intent", intents), ("entity", {**self.entries, **self.annotated})):
            seen: dict[str, str] = {}
            for name in filter(None, names):
                if (first := seen.setdefault(fold(name, "en").rstrip("."), name)) != name:
                    reason = f"It was kept apart from '{shown(first)}'. If they are one, spell them alike."
                    self.skip(f"{kind} '{shown(name)}'", reason)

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


def language_tag(tag: str) -> str | None:
    """`de-AT` for `de_at`. The region decides how dates and numbers are read."""
    language, region = primary_language(tag), re.search(r"[-_]([A-Za-z]{2}|\d{3})(?![^-_])", tag)
    return f"{language}-{region[1].upper()}" if language and region else language


def nearest_name(wanted: str) -> str:
    if is_name(wanted):
        return wanted
    name = regex.sub(r"[^\p{L}\p{M}\p{Nd}_]+", "_", wanted[: limits.NAME_CHARS]).strip("_")
    return name if is_name(name) else "entity"


def join_chunks(chunks: Iterable[tuple[str, str, str]]) -> tuple[str, list[Mark], dict[str, str]]:
    """An example's text, annotations and slots' types, from (text, slot, type). Plain words have no slot."""
    pieces, annotations, types, length = [], [], {}, 0
    for text, slot, kind in chunks:
        if slot:
            annotations.append(Mark(slot, length, length + len(text)))
            types[slot] = kind or slot
        pieces.append(text)
        length += len(text)
    return "".join(pieces), annotations, types


def read_origin(node: Node) -> ExampleOrigin:
    if origin := ORIGINS.get(node.text or "written"):
        return origin
    raise InvalidInput(f"At {node.place}: an origin is one of {', '.join(ORIGINS)}.")


def read_annotations(entities: Node) -> tuple[Mark, ...]:
    """As JSON Lines hold them. Other tools say `entity` or `label` for `name`, and may resolve a value."""
    return tuple(
        Mark(
            (annotation["name"] or annotation["entity"] or annotation["label"]).raw,
            annotation["start"].offset,
            annotation["end"].offset,
            None if isinstance(annotation["value"].value, dict | list) else annotation["value"].raw or None,
            *(annotation[part].raw or None for part in ("role", "group")),
        )
        for annotation in entities
    )


def code_points(text: str, units: int) -> int:
    """The offset that a tool which counts UTF-16 units means."""
    if text.isascii() or units < 0 or len(text) > limits.MESSAGE_CHARS:
        return units
    encoded = text.encode("utf-16-le", "surrogatepass")
    beyond = max(0, units - len(encoded) // 2)
    return len(encoded[: 2 * units].decode("utf-16-le", "surrogatepass")) + beyond
