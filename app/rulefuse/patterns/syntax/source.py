"""The rule file as its author wrote it, and edits that keep its comments, layout and rule ids."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, cast

import regex

from rulefuse import limits
from rulefuse.data.answer import ENTITY_MODES, Mode
from rulefuse.errors import InvalidInput, NotFound
from rulefuse.patterns import bounds
from rulefuse.patterns.syntax.after import intent_word, named_intents
from rulefuse.patterns.syntax.lex import NAME, names_in, plain_name
from rulefuse.patterns.syntax.rule import Problem, Rule, RuleError, excerpt

_BREAK = re.compile(r"\r\n|\r|\n")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_INDENT = re.compile(r"[\s\ufeff\u200b]*")
_MODE = re.compile(r"(decide|hint|veto|entity|(?:local +)?lookup|after)\s*[:：]\s*", re.IGNORECASE | re.ASCII)
_is_plain_rule = re.compile(r"[(^/]|(?!(?i:local +lookup))\w++ *+(?![:：\s])").match
_DEFINITION = regex.compile(rf"@({NAME})\s*=\s*")
# [a-z] and [0-9] are pasted regexes, not intents.
_HEADER = re.compile(r'\[(?!(?:a-z|A-Z|0-9)+\])\s*+(?:("(?:[^"\\]|\\.)*")\s*|([^\[\]]*))\]')


class Line(NamedTuple):
    """A rule, with its intent as `name`; or a definition or a header, with its own."""

    number: int
    kind: str
    name: str | None
    pattern: str = ""
    column: int = 1

    @property
    def identity(self) -> tuple[str, str | None, str]:
        return self.kind, self.name, " ".join(self.pattern.split())


class Outline(NamedTuple):
    rules: list[Line]
    definitions: list[Line]
    headers: list[Line]
    problems: list[Problem]

    def of_intents(self) -> list[Line]:
        """The lines whose words are intents: `after:` rules, and the definitions that they use."""
        lines = [line for line in self.rules if line.kind == "after"]
        unused: dict[str, list[Line]] = defaultdict(list)
        for line in self.definitions:
            unused[plain_name(line.name or "")].append(line)
        for line in lines:
            lines += [used for name in names_in(line.pattern) for used in unused.pop(name, ())]
        return lines


@dataclass(frozen=True)
class Source:
    text: str = ""
    rule_ids: tuple[int, ...] = ()
    """In file order. Rules beyond its end are numbered from `next_id`."""
    next_id: int = 1

    @cached_property
    def outline(self) -> Outline:
        return _read_file(self.text)

    def rules(self) -> tuple[Rule, ...]:
        return tuple(
            Rule(rule_id, None, "lookup", pattern, number, only_for=name)
            if kind == "lookup"
            else Rule(rule_id, name, cast(Mode, kind), pattern, number)
            for rule_id, (number, kind, name, pattern, _) in zip(self._ids(), self.outline.rules, strict=True)
        )

    def definitions(self) -> dict[str, str]:
        return {line.name or "": line.pattern for line in self.outline.definitions}

    def replace(self, text: str) -> "Source":
        known: dict[object, deque[int]] = defaultdict(deque)
        for rule_id, line in zip(self._ids(), self.outline.rules, strict=True):
            known[line.identity].append(rule_id)
        ids, next_id, outline = [], self._next_id(), _read_file(text)
        for line in outline.rules:
            if same := known.get(line.identity):
                ids.append(same.popleft())
            else:
                ids.append(next_id)
                next_id += 1
        source = Source(text, tuple(ids), next_id)
        source.__dict__["outline"] = outline
        return source

    def add(self, intent: str | None, pattern: str, mode: Mode) -> tuple["Source", int]:
        """A rule that is there already is not added again, so a request is safe to repeat."""
        new = _rule_line(intent, pattern, mode)
        for rule_id, line in zip(self._ids(), self.outline.rules, strict=True):
            if line.identity == new.identity:
                return self, rule_id
        rule_id = self._next_id()
        return self._insert([(rule_id, new)]), rule_id

    def renamed(self, names: Mapping[str, str]) -> "Source":
        """In headers and in what `after:` lines name. Rules keep their ids and their order."""
        lines = self.lines()
        for line in self.outline.headers:
            if line.name and line.name in names:
                lines[line.number - 1] = _indent(lines[line.number - 1]) + header(names[line.name])
        for line in self.outline.of_intents():
            text, start = lines[line.number - 1], line.column - 1
            for name, piece in reversed(named_intents(line.pattern)):
                if name in names:
                    text = text[: start + piece.start] + intent_word(names[name]) + text[start + piece.end :]
            lines[line.number - 1] = text
        changed = lines != self.lines()
        return Source(self._join(lines), tuple(self._ids()), self._next_id()) if changed else self

    def update(self, id: int, intent: str | None, pattern: str, mode: Mode) -> "Source":
        old, new = self._line(id), _rule_line(intent, pattern, mode)
        if mode == old.kind == "lookup":
            new = new._replace(name=old.name)
        if mode not in ENTITY_MODES and new.name != old.name:
            return self.remove(id)._insert([(id, new)])
        lines = self.lines()
        lines[old.number - 1] = _indent(lines[old.number - 1]) + _write(new)
        return Source(self._join(lines), tuple(self._ids()), self._next_id())

    def remove(self, id: int) -> "Source":
        lines = self.lines()
        del lines[self._line(id).number - 1]
        return Source(self._join(lines), tuple(i for i in self._ids() if i != id), self._next_id())

    def merge(self, text: str) -> "Source":
        """Adds what `text` has and this file lacks. A definition of the same name is replaced."""
        other = _read(text)
        if other.problems:
            raise RuleError(other.problems)
        if not self.text.strip():
            return self.replace(text)
        lines, added = self.lines(), []
        defined = {line.name: line for line in self.outline.definitions}
        for line in other.definitions:
            if (old := defined.get(line.name)) is None:
                added.append(line)
            elif old.identity != line.identity:
                lines[old.number - 1] = _indent(lines[old.number - 1]) + _write(line)
        known = {line.identity for line in self.outline.rules}
        fresh = {line.identity: line for line in other.rules if line.identity not in known}
        source = Source(self._join(lines), tuple(self._ids()), self._next_id())
        return source._insert([*((0, line) for line in added), *enumerate(fresh.values(), source.next_id)])

    def _ids(self) -> list[int]:
        missing = len(self.outline.rules) - len(self.rule_ids)
        return [*self.rule_ids[: len(self.outline.rules)], *range(self.next_id, self.next_id + missing)]

    def _next_id(self) -> int:
        return self.next_id + max(0, len(self.outline.rules) - len(self.rule_ids))

    def _line(self, rule_id: int) -> Line:
        if rule_id not in (ids := self._ids()):
            raise NotFound(f"There is no rule {rule_id}.")
        return self.outline.rules[ids.index(rule_id)]

    def lines(self) -> list[str]:
        return _split(self.text)

    def _join(self, lines: list[str]) -> str:
        return ("\r\n" if "\r\n" in self.text else "\n").join(lines)

    def _insert(self, new: Iterable[tuple[int, Line]]) -> "Source":
        """Puts each rule last under its intent, and the rest above the first intent. Id 0 is no rule."""
        outline, lines = self.outline, self.lines()
        if lines[-1]:
            lines.append("")
        top = outline.headers[0].number - 1 if outline.headers else len(lines) - 1
        # A comment straight above the first intent is about that intent.
        while outline.headers and top and lines[top - 1].lstrip().startswith("#"):
            top -= 1
        while top and not lines[top - 1].strip():
            top -= 1
        ends: dict[str | None, int] = {line.name: line.number for line in outline.headers}
        ends |= {line.name: line.number for line in outline.rules}
        ends[None] = top
        groups: dict[str | None, list[tuple[int, str]]] = defaultdict(list)
        for rule_id, line in new:
            groups[None if line.kind == "definition" else line.name].append((rule_id, _write(line)))

        ids = {line.number: rule_id for rule_id, line in zip(self._ids(), outline.rules, strict=True)}
        after = {ends[name]: group for name, group in groups.items() if name in ends}
        rows = after.get(0, [])
        for number, text in enumerate(lines[:-1], 1):
            rows.append((ids.get(number, 0), text))
            if number in after:
                rows += [(rule_id, _indent(text) + written) for rule_id, written in after[number]]
        for name, group in groups.items():
            if name is not None and name not in ends:
                rows += [(0, "")] if rows and rows[-1][1].strip() else []
                rows += [(0, header(name)), *group]
        rule_ids = tuple(rule_id for rule_id, _ in rows if rule_id)
        next_id = max(self._next_id(), max(rule_ids, default=0) + 1)
        return Source(self._join([*(text for _, text in rows), ""]), rule_ids, next_id)


def header(intent: str) -> str:
    """The line that starts an intent's rules. An unusual name is written as a JSON string."""
    plain = _HEADER.fullmatch(f"[{intent}]")
    if plain and intent.isprintable() and _intent(plain) == intent:
        return plain[0]
    return f"[{json.dumps(intent, ensure_ascii=not intent.isprintable())}]"


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _rule_line(intent: str | None, pattern: str, mode: Mode) -> Line:
    if mode in ENTITY_MODES and intent is not None:
        raise InvalidInput("An entity or lookup rule belongs to no intent. Leave the intent out.")
    if mode not in ENTITY_MODES and not intent:
        raise InvalidInput(f"A {mode} rule needs an intent.")
    if broken := _BREAK.search(pattern := pattern.strip()):
        raise RuleError([Problem(1, broken.start() + 1, "A pattern is one line. Add each as its own rule.")])
    return Line(0, mode, intent, pattern)


def _write(line: Line) -> str:
    if line.kind == "definition":
        return f"@{line.name} = {line.pattern}"
    if line.kind == "lookup" and line.name:
        return f"local lookup: {line.pattern}"
    # A pattern that would read as a comment, a header or another kind of line keeps its label.
    reads_as = [rule.identity for rule in _read(f"[x]\n{line.pattern}").rules]
    plain = line.kind == "decide" and reads_as == [line._replace(name="x").identity]
    return line.pattern if plain else f"{line.kind}: {line.pattern}"


def _split(text: str) -> list[str]:
    return _BREAK.split(text) if "\r" in text else text.split("\n")


@lru_cache(maxsize=2)
def _read_file(text: str) -> Outline:
    """An edit starts from the text that the one before it made."""
    return _read(text)


def _read(text: str) -> Outline:
    if len(text) > bounds.FILE_CHARS:
        raise RuleError([Problem(1, 1, f"A rule file may hold {bounds.FILE_CHARS:,} characters.")])
    outline = Outline([], [], [], [])
    intent = None
    rules, new = outline.rules, tuple.__new__
    for number, whole in enumerate(_split(text), 1):
        line = whole.rstrip()
        # Most lines are plain rules, and every edit reads them all.
        if intent and _is_plain_rule(line) and len(rules) < limits.RULES:
            rules.append(new(Line, (number, "decide", intent, line, 1)))
            continue
        start = indent.end() if (indent := _INDENT.match(line)) else 0
        first = line[start : start + 1]
        if first in ("", "#"):
            if bad := _NOT_TEXT.search(line):
                outline.problems.append(Problem(number, bad.start() + 1, "This is not text. Save as UTF-8."))
            continue
        if first == "[" and (found := _HEADER.fullmatch(line, start)):
            intent = _intent(found)
            outline.headers.append(Line(number, "header", intent))
            if not 0 < len(intent) <= limits.NAME_CHARS or _NOT_TEXT.search(intent):
                advice = f"An intent's name is 1 to {limits.NAME_CHARS} characters of text."
                outline.problems.append(Problem(number, start + 1, advice))
        elif first == "@" and (named := _DEFINITION.match(line, start)):
            outline.definitions.append(
                Line(number, "definition", named[1], line[named.end() :], named.end() + 1)
            )
        else:
            mode, column = (m[1].lower(), m.end()) if (m := _MODE.match(line, start)) else ("decide", start)
            is_global, mode = mode in ENTITY_MODES, mode.split()[-1]
            name = None if is_global else intent
            outline.rules.append(Line(number, mode, name, line[column:].lstrip(), column + 1))
            if name is None and not is_global:
                advice = f"This rule has no intent. Put a line such as [greet] above {excerpt(line[start:])}."
                outline.problems.append(Problem(number, start + 1, advice))
        if max(len(outline.rules), len(outline.definitions)) > limits.RULES:
            advice = f"A project may have {limits.RULES:,} rules, and as many definitions. Use word lists."
            raise RuleError([Problem(number, 1, advice)])
    return outline


def _intent(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[2].strip()
    try:
        return str(json.loads(found[1]))
    except ValueError:
        return ""
