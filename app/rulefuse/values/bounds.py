"""Whether the words before a date or time make it one end of an open range, as `before Friday` is."""

from rulefuse.values.find import find_values
from rulefuse.values.lexicon import lexicon_of

_LEADS = frozenset(("the", "on", "at", "toward", "clock_the", "part_lead"))
_REACH = 40
"""In characters: the longest such words, with an article."""


def open_end(text: str, start: int, end: int, language: str) -> tuple[str, int] | None:
    """`before`, `after` or `by`, and where the range starts. In `tomorrow after 5pm`, the word is inside."""
    if found := _before(text, start, language):
        return found
    for value in find_values(text, language):
        if (
            value.kind == "time"
            and start < value.start < end
            and (found := _before(text, value.start, language))
        ):
            return found[0], start
    return None


def _before(text: str, start: int, language: str) -> tuple[str, int] | None:
    lexicon = lexicon_of(language)
    pieces = lexicon.split(text[max(0, start - _REACH) : start])
    cells = lexicon.cells(pieces)
    # The atoms from which only leads remain.
    near = {len(cells)}
    for at in reversed(range(len(cells))):
        for edge in cells[at].get("open_end", ()):
            if at + edge.length in near:
                return edge.meaning, start - sum(map(len, pieces[2 * at + 1 :]))
        if any(at + edge.length in near for lead in _LEADS for edge in cells[at].get(lead, ())):
            near.add(at)
    return None
