"""The rule file and word lists that an import makes. A line that cannot compile is left out and reported."""

import time
from dataclasses import dataclass, field

from rulefuse import limits
from rulefuse.data.example import Entry
from rulefuse.errors import InvalidInput, TooLarge
from rulefuse.formats.draft import Draft, Foreign, nearest_name, shown, within
from rulefuse.formats.vendors.rasa_notes import regex_note
from rulefuse.patterns import Mode, RuleError, RuleSet, Source, WordList, compile_rules, header
from rulefuse.patterns.bounds import FILE_CHARS
from rulefuse.patterns.convert import convert_regex
from rulefuse.text.tokenizer import tokenize

MAX_SECONDS = 60

# Words of no language. A regex that takes one of them takes any word of that length.
_ANY_WORDS = [" ".join(["qzjxkvwqzjxk"[:length]] * 3) for length in range(1, 13)]


@dataclass
class Rulebook:
    draft: Draft
    language: str
    lists: dict[str, list[Entry]] = field(default_factory=dict)
    regexes: dict[str, list[str]] = field(default_factory=dict)
    """The names of each entity's definitions."""
    captured: set[str] = field(default_factory=set)
    _taken: set[str] = field(default_factory=set)
    _started: float = field(default_factory=time.thread_time)
    _list_names: dict[str, str] = field(default_factory=dict)
    _sections: dict[str | None, dict[str, str]] = field(default_factory=lambda: {None: {}})
    """The lines under each intent, and under None those above all intents, each with its place."""

    def add_list(self, kind: str, entries: list[Entry]) -> None:
        if entries:
            # A list hides the built-in of its name from every rule of the project.
            hides = kind == "number" or any(kind in names for names in self.draft.builtins.values())
            name = self._list_names[kind] = self._free_name(f"{kind}_list" if hides else kind)
            self.lists[name] = entries
            within(len(self.lists), limits.LISTS, "word lists")

    def _free_name(self, wanted: str) -> str:
        name, number = nearest_name(wanted), 1
        while name in self._taken:
            number += 1
            name = f"{nearest_name(wanted)[: limits.NAME_CHARS - 10]}_{number}"
        self._taken.add(name)
        return name

    def listed(self, kind: str) -> list[str]:
        return [self._list_names[kind]] if kind in self._list_names else []

    def patterns(self, kind: str) -> list[str]:
        """The names of the kind's regexes and built-in values."""
        return [*self.regexes.get(kind, ()), *self.draft.builtins.get(kind, ())]

    def capture(self, name: str, sources: list[str]) -> str:
        self.captured.add(name := self.draft.entity_name(name))
        return f"(?<{name}> {' | '.join(f'@{source}' for source in sources)})"

    def add_capture(self, mode: Mode, name: str, sources: list[str], intent: str | None = None) -> None:
        """A rule for each source, so that one too large to compile costs no other."""
        label = f"local {mode}" if intent else mode
        for source in sources:
            self._sections.setdefault(intent, {}).setdefault(
                f"{label}: {self.capture(name, [source])}", f"entity '{shown(name)}'"
            )

    def add_rule(self, place: str, intent: str, pattern: str, mode: Mode) -> None:
        self._sections.setdefault(intent, {}).setdefault(f"{mode}: " * (mode != "decide") + pattern, place)

    def define(self, wanted: str, pattern: str, place: str) -> str:
        """Returns the definition's name."""
        name = self._free_name(wanted)
        self._sections[None][f"@{name} = {pattern}"] = place
        return name

    def add_regexes(self) -> None:
        """In Rasa, one named after an intent is evidence for that intent, and no entity."""
        annotated = self.draft.annotated.keys()
        intents = {example.intent for example in self.draft.examples} - annotated
        found: dict[str, dict[str, str]] = {}
        for foreign in dict.fromkeys(self.draft.regexes):
            hint = self.draft.format.startswith("rasa") and foreign.owner in intents
            if not (pattern := self._convert(foreign, whole_words=not hint)):
                continue
            if hint:
                self.add_rule(foreign.place, foreign.owner, pattern, "hint")
            else:
                found.setdefault(foreign.owner, {}).setdefault(pattern, foreign.place)
        for entity, places in found.items():
            if len(places) > 1 and self.compiles(f"entity: (?<found> {' | '.join(places)})"):
                places = {" | ".join(places): next(iter(places.values()))}
            for pattern, place in places.items():
                # The suffix keeps it apart from the entity's list, which another file may bring.
                self.regexes.setdefault(entity, []).append(self.define(f"{entity}_regex", pattern, place))

    def _convert(self, foreign: Foreign, *, whole_words: bool) -> str:
        self._check_time()
        try:
            pattern = convert_regex(foreign.source, whole_words)
            rules = self._compile(f"entity: (?<found> {pattern})" if whole_words else f"[found]\n{pattern}")
            if any(rules.scan(tokenize(text)).matches for text in _ANY_WORDS):
                raise InvalidInput("Rules ignore case, so it would match ordinary words in most messages.")
        except InvalidInput as error:
            reason = error.problems[0].message if isinstance(error, RuleError) else error.message
            self.draft.skip(foreign.place, f"The regex {shown(foreign.source)} was left out. {reason}")
            return ""
        return pattern

    def text(self) -> str:
        while True:
            lines: list[tuple[str | None, str]] = []
            for intent, section in self._sections.items():
                if intent is not None and section:
                    lines += [(intent, "")] * bool(lines) + [(intent, header(intent))]
                lines += [(intent, line) for line in section]
            text = "".join(f"{line}\n" for _, line in lines)
            try:
                self._compile(text)
            except RuleError as error:
                faults = {lines[problem.line - 1]: problem.message for problem in error.problems}
                for (intent, line), message in faults.items():
                    section = self._sections[intent]
                    for lost in [line] if line in section else list(section):
                        self.draft.skip(section.pop(lost), f"The rule {shown(lost)} was left out. {message}")
            else:
                return self._notes(FILE_CHARS - len(text)) + text

    def _notes(self, room: int) -> str:
        notes = [regex_note(foreign.owner, foreign.source) for foreign in self.draft.regexes]
        text = "".join(f"{note}\n" for note in (*notes, *dict.fromkeys(self.draft.notes)))
        if len(text) <= room:
            return text
        self.draft.skip("the file", "Its regexes and metadata are too long to keep for a Rasa export.")
        return ""

    def compiles(self, text: str) -> bool:
        try:
            self._compile(text)
        except RuleError:
            return False
        return True

    def _check_time(self) -> None:
        if time.thread_time() - self._started > MAX_SECONDS:
            raise TooLarge(f"The file's regexes and patterns take over {MAX_SECONDS} seconds to convert.")

    def _compile(self, text: str) -> RuleSet:
        self._check_time()
        # A list is data, so whether a rule compiles does not depend on the entries.
        stand_in = WordList.build([Entry("word")], self.language)
        return compile_rules(Source().replace(text), dict.fromkeys(self.lists, stand_in), self.language)
