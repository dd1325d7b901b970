"""Gives up the least likely readings of open edges, where they take too many `/.../`."""

from rulefuse.patterns.convert.tree import ANY_CHARS, Alt, Node, Seq, Word, alt, is_regex, items, seq, walk
from rulefuse.patterns.convert.write import shorten

_MOST_REGEXES = 8  # under the compiler's limit, as each one can double the work of compiling


def shorten_to_fit(words: Node) -> Node:
    """The shortened tree, which gives up no more than it must."""
    if _fits(short := shorten(words)):
        return short
    words = _without_glued(words) or words
    return short if _fits(short := shorten(words)) else shorten(_phrases_start_words(words, is_phrase=False))


def _fits(words: Node) -> bool:
    return len(set(filter(is_regex, walk(words)))) <= _MOST_REGEXES


def _without_glued(node: Node) -> Node | None:
    """Drops the readings of `a.*b.*c` in which three parts lie in one word."""
    match node:
        case Word(body) if items(body)[1:-1].count(ANY_CHARS) > 1:
            return None
        case Alt(parts):
            kept = [part for part in map(_without_glued, parts) if part is not None]
            return alt(kept) if kept else None
        case Seq(parts):
            kept = [part for part in map(_without_glued, parts) if part is not None]
            return seq(*kept) if len(kept) == len(parts) else None
    return node


def _phrases_start_words(node: Node, is_phrase: bool) -> Node:
    """`/.*book/ a table` becomes `book a table`."""
    match node:
        case Word(Seq((first, *rest))) if is_phrase and first == ANY_CHARS:
            return Word(seq(*rest))
        case Alt(parts):
            return alt(_phrases_start_words(part, is_phrase) for part in parts)
        case Seq((first, *rest)):
            return seq(_phrases_start_words(first, is_phrase=True), *rest)
    return node
