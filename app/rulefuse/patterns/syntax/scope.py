"""What each @name stands for: a definition, else a word list, else a built-in value."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

from rulefuse.patterns import bounds
from rulefuse.patterns.syntax.after import AfterParser
from rulefuse.patterns.syntax.characters import sets_in
from rulefuse.patterns.syntax.lex import names_in, plain_name
from rulefuse.patterns.syntax.parse import STAND_IN, Parser
from rulefuse.patterns.syntax.rule import Mistake, Problem, excerpt
from rulefuse.patterns.syntax.source import Line
from rulefuse.patterns.syntax.tree import Listed, Node
from rulefuse.patterns.syntax.word_regex import word_test
from rulefuse.values import KINDS, leads_of

_MOST_GUESSES = 20


class Scope:
    parser = Parser

    def __init__(
        self, definitions: list[Line], lists: Collection[str], language: str, proven: Iterable[str]
    ) -> None:
        """A definition in one of the `proven` stamps has no mistakes, and is parsed only if needed."""
        self.problems: list[Problem] = []
        self._language = language
        self._lists = {plain_name(name): name for name in lists}
        self._lines: dict[str, Line] = {}
        self._trees: dict[str, Node] = {}
        self._cache_keys: dict[str, str] = {}
        self._sets: set[str] = set()
        self._size = self._guesses = 0
        for line in definitions:
            first = self._lines.setdefault(name := plain_name(line.name or ""), line)
            if first is not line:
                message = f"@{excerpt(name)} is already defined on line {first.number}. Join them with |."
                self.problems.append(Problem(line.number, 1, message))
        for name in self._in_order_of_use(self._lines, self._cache_keys):
            pattern = self._lines[name].pattern
            meaning = f"{self.cache_key(pattern)} {pattern}".encode(errors="surrogatepass")
            self._cache_keys[name] = hashlib.blake2b(meaning, digest_size=12).hexdigest()
        sound = set(" ".join(proven).split())
        self._define(name for name in self._lines if self._cache_keys[name] not in sound)

    def parse(self, line: Line) -> Node | None:
        """The line's tree; or None, with its mistakes added to `problems`."""
        self._define(names_in(line.pattern))
        return self._parse(line)

    def _parse(self, line: Line) -> Node | None:
        tree, mistakes = self.parser(line.pattern, self._language, self._resolve, self._slashes).parse()
        self.problems += [Problem(line.number, line.column + m.offset, m.message) for m in mistakes]
        return None if mistakes else tree

    def _define(self, names: Iterable[str]) -> None:
        for name in self._in_order_of_use(names, self._trees):
            line = self._lines[name]
            if self._size > bounds.DEFINITIONS_SIZE:
                self._trees[name] = STAND_IN
                continue
            tree = self._trees[name] = self._parse(line) or STAND_IN
            self._size += tree.size
            if self._size > bounds.DEFINITIONS_SIZE:
                message = (
                    f"Written out, the definitions have over {bounds.DEFINITIONS_SIZE:,} parts in all. "
                    "Move long alternatives into word lists."
                )
                self.problems.append(Problem(line.number, line.column, message))

    def _slashes(self, source: str) -> Node:
        fresh = sets_in(source) - self._sets
        if len(self._sets) + len(fresh) > bounds.CHARACTER_SETS:
            raise Mistake(f"A file may hold {bounds.CHARACTER_SETS:,} different [...] sets. Use fewer.")
        self._sets |= fresh
        return word_test(source, self._language)

    def cache_key(self, pattern: str) -> str:
        """Changes whenever a name in the pattern changes its meaning. A list's entries do not count."""
        return " ".join(
            self._cache_keys.get(name) or f"@{self._lists.get(name, '=' if name in KINDS else '')}"
            for name in names_in(pattern)
        )

    def _resolve(self, name: str) -> Node:
        if (name := plain_name(name)) in self._trees:
            return self._trees[name]
        if name in self._lines:
            raise Mistake(
                f"@{excerpt(name)} is recursive: it leads back to this definition. "
                "To repeat something, write ( ... )+."
            )
        return self._undefined(name)

    def _undefined(self, name: str) -> Node:
        if name in self._lists:
            return Listed(self._lists[name])
        if name in KINDS:
            return Listed(name, built_in=True, leads=leads_of(name, self._language))
        self._guesses += 1
        known = [*self._lists, *KINDS, *self._lines][:1000] if self._guesses <= _MOST_GUESSES else []
        close = get_close_matches(shown := excerpt(name), known, n=1)
        raise Mistake(
            f"@{shown} is neither a definition nor a word list. "
            + (
                f"Did you mean @{close[0]}?"
                if close
                else f"Add @{shown} = ..., or upload a list of that name."
            )
        )

    def _in_order_of_use(self, names: Iterable[str], done: Collection[str]) -> Iterator[str]:
        """Each definition after those that it uses, cycles apart. A chain may be too long to recurse down."""
        seen: set[str] = set()
        stack: list[tuple[str, Iterator[str]]] = [("", iter(names))]
        while stack:
            name, uses = stack[-1]
            used = next((u for u in uses if u in self._lines and u not in seen and u not in done), None)
            if used is not None:
                seen.add(used)
                stack.append((used, iter(names_in(self._lines[used].pattern))))
            else:
                stack.pop()
                if name:
                    yield name


class AfterScope(Scope):
    """For `after:` lines, and the definitions that they use."""

    parser = AfterParser

    def cache_key(self, pattern: str) -> str:
        """Differs from that of a rule of words with the same pattern."""
        return f"after {super().cache_key(pattern)}"

    def _undefined(self, name: str) -> Node:
        raise Mistake(
            f"@{excerpt(name)} is not a definition, and an after: line takes no word list or built-in value. "
            f"Write an intent's name without @, or add @{excerpt(name)} = ..."
        )
