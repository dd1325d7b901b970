"""What each @name stands for: a definition, else a word list, else the built-in @number."""

import hashlib
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from rulefuse.patterns.lex import names_in
from rulefuse.patterns.parse import parse
from rulefuse.patterns.rule import Mistake, Problem, excerpt
from rulefuse.patterns.slashes import word_test
from rulefuse.patterns.source import Line
from rulefuse.patterns.tree import Listed, Node, Words

_NUMBER = r"\d+(?:[.,]\d+)*"
_MOST_GUESSES = 20


class Scope:
    def __init__(self, definitions: list[Line], lists: Collection[str], language: str) -> None:
        self.problems: list[Problem] = []
        self._language = language
        self._lists = lists
        self._lines: dict[str, Line] = {}
        self._trees: dict[str, Node] = {}
        self._stamps: dict[str, str] = {}
        self._guesses = 0
        for line in definitions:
            first = self._lines.setdefault(name := line.name or "", line)
            if first is not line:
                message = f"@{excerpt(name)} is already defined on line {first.number}. Join them with |."
                self.problems.append(Problem(line.number, 1, message))
        for name in self._in_order_of_use():
            line = self._lines[name]
            tree = self.parse(line)
            self._trees[name] = tree or Words(frozenset("?"))
            meaning = f"{self.stamp(line.pattern)} {line.pattern}".encode(errors="replace")
            self._stamps[name] = hashlib.blake2b(meaning, digest_size=12).hexdigest()

    def parse(self, line: Line) -> Node | None:
        """The line's tree; or None, with its mistakes added to `problems`."""
        tree, mistakes = parse(line.pattern, self._language, self._resolve)
        self.problems += [Problem(line.number, line.column + m.offset, m.message) for m in mistakes]
        return None if mistakes else tree

    def stamp(self, pattern: str) -> str:
        """Changes whenever a name in the pattern changes its meaning. A list's entries do not count."""
        return " ".join(self._stamps.get(name) or str(int(name in self._lists)) for name in names_in(pattern))

    def _resolve(self, name: str) -> Node:
        if name in self._trees:
            return self._trees[name]
        if name in self._lines:
            raise Mistake(
                f"@{excerpt(name)} is recursive: it leads back to this definition. "
                "To repeat something, write ( ... )+."
            )
        if name in self._lists:
            return Listed(name)
        if name == "number":
            return word_test(_NUMBER, self._language)
        self._guesses += 1
        known = [*self._lists, "number", *self._lines][:1000] if self._guesses <= _MOST_GUESSES else []
        close = get_close_matches(shown := excerpt(name), known, n=1)
        raise Mistake(
            f"@{shown} is neither a definition nor a word list. "
            + (
                f"Did you mean @{close[0]}?"
                if close
                else f"Add @{shown} = ..., or upload a list of that name."
            )
        )

    def _in_order_of_use(self) -> Iterator[str]:
        """Each definition after those that it uses, cycles apart. A chain may be too long to recurse down."""
        seen: set[str] = set()
        stack: list[tuple[str, Iterator[str]]] = [("", iter(self._lines))]
        while stack:
            name, uses = stack[-1]
            used = next((other for other in uses if other in self._lines and other not in seen), None)
            if used is not None:
                seen.add(used)
                stack.append((used, iter(names_in(self._lines[used].pattern))))
            else:
                stack.pop()
                if name:
                    yield name
