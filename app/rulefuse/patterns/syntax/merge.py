"""A three-way merge of rule files, by rule and not by line, in time that is linear in their length.

A rule is known by its intent, mode and pattern, a definition by its name, and a comment by its section and
text. What stays is decided on those keys alone. Lines are then woven into their own sections, so that no rule
can end up under another intent.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple, TypeVar

from rulefuse.data.changes import renames, three_way
from rulefuse.patterns.syntax.source import Line, Source

K = TypeVar("K", bound=Hashable)

# Finding what a rule was changed into compares it with each new rule at its place. Beyond this, order tells.
_COMPARED = 20


@dataclass(frozen=True)
class Clash:
    """A rule or definition that both sides changed. A side that deleted it has no line."""

    intent: str | None
    base: list[str]
    mine: list[str]
    theirs: list[str]


@dataclass(frozen=True)
class Merged:
    """Where there is a conflict, `text` has my side."""

    text: str
    conflicts: list[Clash]


class _Key(NamedTuple):
    kind: str
    name: str | None
    pattern: str = ""
    repeat: int = 0


_TOP = _Key("top", None)


class _File:
    def __init__(self, source: Source) -> None:
        outline = source.outline
        parsed = {line.number: line for line in (*outline.rules, *outline.definitions, *outline.headers)}
        self.values: dict[_Key, str] = {}
        self.written: dict[_Key, list[str]] = {}
        """Each line, after the blank ones above it."""
        self.sections: dict[_Key, list[_Key]] = {_TOP: []}
        self._repeats: Counter[_Key] = Counter()
        lines = source.lines()
        opens = {_first_line(header, lines): header for header in outline.headers}
        section, blanks = _TOP, []
        for number, text in enumerate(lines, 1):
            if number in opens:
                section = self._numbered(_Key("header", opens[number].name))
                self.sections[section] = []
            blanks.append(text)
            if not text.strip():
                continue
            line = parsed.get(number) or Line(number, "comment", section.name, text)
            kind, name, pattern = line.identity
            if kind == "header":
                key = section
            else:
                key = self._numbered(_Key(kind, name, "" if kind == "definition" else pattern))
            self.values[key], self.written[key], blanks = pattern, blanks, []
            self.sections[section].append(key)

    def _numbered(self, key: _Key) -> _Key:
        self._repeats[key] += 1
        return key._replace(repeat=self._repeats[key])

    def rules(self) -> list[_Key]:
        return [key for key in self.values if key.kind not in ("header", "comment", "definition")]

    def shown(self, key: _Key | None) -> list[str]:
        return [self.written[key][-1].strip()] if key in self.written else []


def merge_rules(
    base: str, mine: str, theirs: str, renamed: Mapping[str, str] | None = None, taught: Container[str] = ()
) -> Merged:
    """An intent whose rules all moved to another counts as `renamed` too."""
    if renamed:
        base, mine, theirs = (Source(text).renamed(renamed).text for text in (base, mine, theirs))
    if base in (mine, theirs) or mine == theirs:
        return Merged(theirs if mine == base else mine, [])
    sources = [Source(text) for text in (base, mine, theirs)]
    by_me, by_them = (_renames(sources[0], side, taught) for side in sources[1:])
    # Each side takes the other's renames. Where both have renamed an intent, my name stands.
    for_mine = {name: new for name, new in by_them.items() if name not in by_me}
    for_theirs = {by_them.get(name, name): new for name, new in by_me.items()}
    old, own, other = (
        _File(source.renamed(names))
        for source, names in zip(sources, (by_them | by_me, for_mine, for_theirs), strict=True)
    )
    kept, changed_twice = three_way(old.values, own.values, other.values)
    clashes = [Clash(None, old.shown(key), own.shown(key), other.shown(key)) for key in changed_twice]
    own_edits, other_edits = _successors(old, own), _successors(old, other)
    for key, successor in own_edits.items():
        rival = other_edits.get(key, successor)
        if rival != successor and rival not in own.values and successor not in other.values:
            clashes.append(Clash(key.name, old.shown(key), own.shown(successor), other.shown(rival)))
            if rival:
                del kept[rival]

    # The side that moved lines about sets the order, which breaks ties between rules.
    moved = [key for key in own.values if key in old.values] != [k for k in old.values if k in own.values]
    first, second = (own, other) if moved else (other, own)
    lines, placed = [], set()
    for section in _weave(first.sections, second.sections, first.sections):
        keys = _weave(first.sections.get(section, ()), second.sections.get(section, ()), first.values)
        if section in kept or any(key in kept and key.kind != "comment" for key in keys):
            keys = [key for key in keys if key == section or (key in kept and key not in placed)]
        else:
            keys = [key for key in keys if key in kept and key not in placed]
        placed.update(keys)
        for key in keys:
            mine_stands = key in own.values and own.values[key] == kept.get(key, "")
            lines += (own if mine_stands else other).written[key]
    return Merged(("\r\n" if "\r\n" in mine else "\n").join([*lines, ""]), clashes)


def _renames(base: Source, side: Source, taught: Container[str]) -> dict[str, str]:
    """Rules that join another intent leave theirs behind, if it is still `taught`."""
    before, after = ([((r.kind, r.identity[2]), r.name) for r in s.outline.rules] for s in (base, side))
    found = {old: new for old, new in renames(before, after).items() if old not in taught}
    # Under a name that is new, the rules that were edited as well do not count against it.
    known, unedited = {name for _, name in before}, {rule for rule, _ in after}
    by_unedited = renames((pair for pair in before if pair[0] in unedited), after)
    return found | {old: new for old, new in by_unedited.items() if new not in known or new in by_unedited}


def _first_line(header: Line, lines: list[str]) -> int:
    """A comment straight above a header is about that intent."""
    number = header.number
    while number > 1 and lines[number - 2].lstrip().startswith("#"):
        number -= 1
    return number


def _weave(first: Iterable[K], second: Iterable[K], elsewhere: Container[K]) -> list[K]:
    """`first`, with each key that is not `elsewhere` put after the one that it follows in `second`."""
    shared, following = dict.fromkeys(first), defaultdict(list)
    anchor: K | None = None
    for key in second:
        if key in shared:
            anchor = key
        elif key not in elsewhere:
            following[anchor].append(key)
    return [*following[None], *(found for key in shared for found in (key, *following[key]))]


def _successors(old: _File, new: _File) -> dict[_Key, _Key | None]:
    """For each rule that is gone, the one that it was changed into, if any."""
    arrived = _gaps(new, old)
    found: dict[_Key, _Key | None] = {}
    for place, gone in _gaps(old, new).items():
        candidates = arrived.get(place, [])
        found |= dict.fromkeys(gone)
        if len(gone) == len(candidates) or max(len(gone), len(candidates)) > _COMPARED:
            found |= dict(zip(gone, candidates, strict=False))
            continue
        few, many = sorted((gone, candidates), key=len)
        by_pattern = {key.pattern[:200]: key for key in many}
        for key in few:
            for closest in get_close_matches(key.pattern[:200], by_pattern, n=1, cutoff=0):
                pair = key, by_pattern.pop(closest)
                found |= dict([pair if few is gone else (pair[1], pair[0])])
    return found


def _gaps(file: _File, other: _File) -> dict[tuple[str | None, _Key | None], list[_Key]]:
    """The rules that only `file` has, by their intent and the last shared rule of it above them."""
    gaps = defaultdict(list)
    anchors: dict[str | None, _Key] = {}
    for key in file.rules():
        if key in other.values:
            anchors[key.name] = key
        else:
            gaps[key.name, anchors.get(key.name)].append(key)
    return gaps
