"""Shortens a tree of words and writes it in the rule language."""

from collections.abc import Callable
from itertools import pairwise, product

from rulefuse.errors import InvalidInput
from rulefuse.patterns import bounds, quote
from rulefuse.patterns.convert.read import escape
from rulefuse.patterns.convert.tree import (
    ANY_WORD,
    EMPTY,
    Alt,
    Capture,
    Chars,
    Node,
    Repeat,
    Seq,
    Sign,
    Text,
    Word,
    alt,
    is_regex,
    items,
    options,
    repeat,
    seq,
    size,
)
from rulefuse.text import tokenize

_MAX_SPELLINGS = 6


def shorten(words: Node) -> Node:
    """An equal tree with no punctuation, and with nothing that a search makes pointless at its ends."""
    for _ in range(4):
        size(words)
        shorter = _open(_open(_tidy(words), Sign.START, 1), Sign.END, -1)
        if shorter == words:
            break
        words = shorter
    return words


def _counted(node: Node) -> Repeat:
    return node if isinstance(node, Repeat) else Repeat(node, 1, 1)


def _tidy(node: Node) -> Node:
    match node:
        case Sign.PUNCTUATION | Repeat(Sign(), 0):
            return EMPTY
        case Word(body) if node != ANY_WORD:
            return _word(_tidy(body))
        case Capture(name, body):
            body = _tidy(body)
            if isinstance(body, Repeat) and body.least == 0:
                return repeat(Capture(name, repeat(body.body, 1, body.most)), 0, 1)
            return EMPTY if body == EMPTY else Capture(name, body)
        case Repeat(body, least, most):
            return repeat(_tidy(body), least, most)
        case Seq(parts):
            return _add_counts(items(seq(*map(_tidy, parts))))
        case Alt(parts):
            return alt(_join_regexes(_join_counts([one for part in parts for one in options(_tidy(part))])))
    return node


def _add_counts(parts: tuple[Node, ...]) -> Node:
    """`. .{0,2}` is `.{1,3}`."""
    runs: list[Repeat] = []
    for run in map(_counted, parts):
        if runs and runs[-1].body == run.body and {run.least, run.most, runs[-1].least, runs[-1].most} != {1}:
            last = runs.pop()
            run = Repeat(run.body, last.least + run.least, last.most and run.most and last.most + run.most)
        runs.append(run)
    return seq(*(repeat(run.body, run.least, run.most) for run in runs))


def _join_counts(choices: list[Node]) -> list[Node]:
    """`. | .{2,5}` is `.{1,5}`."""
    by_body: dict[Node, list[Repeat]] = {}
    for run in map(_counted, choices):
        by_body.setdefault(run.body, []).append(run)
    joined = []
    for body, runs in by_body.items():
        runs.sort(key=lambda run: run.least)
        if all(one.most is None or other.least <= one.most + 1 for one, other in pairwise(runs)):
            limits = [run.most for run in runs if run.most is not None]
            runs = [Repeat(body, runs[0].least, max(limits) if len(limits) == len(runs) else None)]
        joined += [repeat(body, run.least, run.most) for run in runs]
    return joined


def _join_regexes(choices: list[Node]) -> list[Node]:
    """A rule may hold only so many `/.../`, and one is easier to read than several."""
    if ANY_WORD in choices:
        return [choice for choice in choices if choice == ANY_WORD or not isinstance(choice, Word)]
    regexes = {c: c.body for c in choices if isinstance(c, Word) and is_regex(c)}
    if len(regexes) < 2:
        return choices
    return [Word(alt(regexes.values())), *(choice for choice in choices if choice not in regexes)]


def _word(body: Node) -> Node:
    """Plain words where there are few: `(fare | fares)`, not `/fares?/`."""
    words: list[Node] = []
    regexes = []
    for option in options(body):
        if (spellings := _spellings(option)) is None:
            regexes.append(option)
        else:
            words += [Word(Text(text)) if tokenize(text) else EMPTY for text in spellings if text]
    return alt([*words, Word(alt(regexes))] if regexes else words)


def _spellings(node: Node) -> list[str] | None:
    match node:
        case Text(text):
            return [text]
        case Repeat(body, least, most) if most is not None and most <= 3:
            return _spellings(Alt(tuple(Seq((body,) * count) for count in range(least, most + 1))))
        case Seq(parts) | Alt(parts):
            found = [""] if isinstance(node, Seq) else []
            for part in parts:
                if (more := _spellings(part)) is None:
                    return None
                found = [a + b for a, b in product(found, more)] if isinstance(node, Seq) else found + more
                if len(found) > _MAX_SPELLINGS or len(found[0]) > 100:
                    return None
            return found
    return None


def _open(node: Node, anchor: Sign, step: int) -> Node:
    """`^ .* a` and `(^ | .) a` are both `a`; likewise at the end, where `step` is -1."""
    if isinstance(node, Alt):
        choices = [_open(option, anchor, step) for option in node.options]
        return EMPTY if anchor in choices and ANY_WORD in choices else alt(choices)
    if isinstance(node, Repeat):
        return repeat(ANY_WORD, node.least, node.least) if node.body == ANY_WORD else node
    if not isinstance(node, Seq) or node == EMPTY:
        return node
    first, *rest = node.items[::step]
    if first is anchor and rest and _counted(rest[0]).body == ANY_WORD and _counted(rest[0]).most is None:
        first, *rest = rest
    first = _open(first, anchor, step)
    remaining = seq(*rest[::step])
    return _open(remaining, anchor, step) if first == EMPTY else seq(*(first, remaining)[::step])


def write(node: Node) -> str:
    match node:
        case Sign():
            return "^" if node is Sign.START else "$"
        case Word(Text(text)):
            return quote(text)
        case Word(body):
            if len(regex := _regex(body)) > bounds.REGEX_CHARS:
                raise InvalidInput(
                    f"The regex for one word here is over {bounds.REGEX_CHARS:,} characters long. "
                    r"Put \b on both sides of a long list of words, or make it a word list."
                )
            return "." if node == ANY_WORD else f"/{regex}/"
        case Capture(name, body):
            return f"(?<{name}> {write(body)})"
        case Repeat(body):
            is_bare = body == ANY_WORD or is_regex(body)
            return (write(body) if is_bare else f"({write(body)})") + _count(node)
    return _joined(node, write, " ", " | ")


def _regex(node: Node) -> str:
    match node:
        case Text(text):
            return escape(text)
        case Chars(source):
            return source
        case Repeat(body):
            is_bare = isinstance(body, Chars) or (isinstance(body, Text) and len(body.text) == 1)
            return (_regex(body) if is_bare else f"({_regex(body)})") + _count(node)
    return _joined(node, _regex, "", "|")


def _joined(node: Node, each: Callable[[Node], str], space: str, bar: str) -> str:
    if isinstance(node, Alt):
        return bar.join(map(each, node.options))
    return space.join(f"({each(part)})" if isinstance(part, Alt) else each(part) for part in items(node))


def _count(node: Repeat) -> str:
    short = {(0, 1): "?", (0, None): "*", (1, None): "+"}.get((node.least, node.most))
    return short or (
        f"{{{node.least}}}" if node.least == node.most else f"{{{node.least},{node.most or ''}}}"
    )
