"""Decides what each character of a regex is to the tokenizer: part of a word, a word, or a break between two.

That can depend on its neighbours (the dot of `3.5` and of `St. Louis`), so the pass carries the kinds of
character that can stand before and after each node. Where both readings are possible, both are kept.
"""

from enum import Flag, auto
from functools import lru_cache

from rulefuse.errors import InvalidInput
from rulefuse.patterns.convert.read import listed
from rulefuse.patterns.convert.tree import (
    ANY_CHAR,
    ANY_WORD,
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
    is_inside_word,
    items,
    repeat,
    seq,
    walk,
)
from rulefuse.text.tokenizer import fold, is_unspaced, tokenize

_MAX_COUNTED = 3
_CHARS_A_WORD = 5  # with its space
_WILD = ANY_CHAR.members - {" ", ","}


class Kind(Flag):
    LETTER = auto()
    DIGIT = auto()
    UNSPACED = auto()
    SYMBOL = auto()
    SPACE = auto()
    PUNCTUATION = auto()


_IN_WORD = Kind.LETTER | Kind.DIGIT


def classify(tree: Node, whole_words: bool) -> Node:
    match items(tree):
        case (*_, Capture(_, Repeat(body, 0, None))) if body is ANY_CHAR:
            tree = seq(tree, Sign.END)  # (?P<name>.*) takes all the rest
    outside = Kind.SPACE if whole_words else Kind.SPACE | _IN_WORD
    return _classify(tree, outside, outside)


@lru_cache(maxsize=4096)
def kind_of(char: str) -> Kind:
    if char.isspace():
        return Kind.SPACE
    if is_unspaced(char):
        return Kind.UNSPACED
    if len(tokenize(f"a{char}")) == 2:
        return Kind.SYMBOL
    if tokenize(f"a{char}")[0].end == 1:
        return Kind.PUNCTUATION
    return Kind.DIGIT if char.isdigit() else Kind.LETTER


@lru_cache(maxsize=4096)
def _kinds(chars: Chars) -> Kind:
    kinds = Kind(0)
    for char in chars.members:
        kinds |= kind_of(char)
    return kinds & ~Kind.DIGIT if Kind.LETTER in kinds else kinds


def _outermost(node: Node, beyond: Kind, last: bool) -> Kind:
    """The kinds of its first (or last) character, and `beyond` if it may have none."""
    match node:
        case Chars():
            return _kinds(node)
        case Sign.START | Sign.END:
            return Kind.SPACE
        case Seq(parts):
            for part in parts if last else reversed(parts):
                beyond = _outermost(part, beyond, last)
        case Alt(parts):
            kinds = Kind(0)
            for part in parts:
                kinds |= _outermost(part, beyond, last)
            return kinds
        case Repeat(body, least):
            return _outermost(body, beyond, last) | (Kind(0) if least else beyond)
        case Capture(_, body):
            return _outermost(body, beyond, last)
    return beyond


def _classify(node: Node, before: Kind, after: Kind) -> Node:
    match node:
        case Chars():
            return _run(node, 1, 1, before, after)
        case Repeat(Chars() as chars, least, most):
            return _run(chars, least, most, before, after)
        case Repeat(body, least, most):
            if most != 1:
                before |= _outermost(body, before, last=True)
                after |= _outermost(body, after, last=False)
            return _repeat(_classify(body, before, after), least, most)
        case Capture(name, body):
            return Capture(name, _classify(body, before, after))
        case Alt(parts):
            return _either([_classify(part, before, after) for part in parts])
        case Seq(parts):
            return _sequence(parts, before, after)
    return node


def _either(choices: list[Node]) -> Node:
    if Sign.SEPARATOR in choices or (Sign.SPACE in choices and Sign.PUNCTUATION in choices):
        choices = [Sign.SEPARATOR if part in (Sign.SPACE, Sign.PUNCTUATION) else part for part in choices]
    elif Sign.START in choices or Sign.END in choices:
        choices = [part for part in choices if part is not Sign.PUNCTUATION]
    return alt(choices)


def _repeat(body: Node, least: int, most: int | None) -> Node:
    if isinstance(body, Sign) and (body is not Sign.SPACE or least < 2):
        return repeat(body, min(least, 1), 0 if most == 0 else 1)
    return repeat(body, least, most)


def _sequence(parts: tuple[Node, ...], before: Kind, after: Kind) -> Node:
    afters = [after]
    for part in reversed(parts[1:]):
        afters.append(_outermost(part, afters[-1], last=False))
    done: list[Node] = []
    for part in parts:
        done.append(_classify(part, before, afters.pop()))
        before = _outermost(part, before, last=True)
    return _check_captures(_rejoin_split_words(seq(*_with_addresses(parts, done))))


def _rejoin_split_words(node: Node) -> Node:
    """Python's parser turns `cancel|change` into `c(ancel|hange)`, which nobody wants to read."""
    joined: list[Node] = []
    for part in items(node):
        if joined and isinstance(part, Alt) and isinstance(start := joined[-1], Text) and len(start.text) < 4:
            joined[-1] = alt(seq(start, option) for option in part.options)
        else:
            joined.append(part)
    return seq(*joined)


def _check_captures(node: Node) -> Node:
    parts = items(node)
    for place, part in enumerate(parts):
        if isinstance(part, Capture) and any(map(is_inside_word, parts[max(place - 1, 0) : place + 2])):
            raise InvalidInput(
                f"The group '{part.name}' captures part of a word, and an entity is made of whole words. "
                "Take the rest of the word into the group."
            )
    return node


def _with_addresses(parts: tuple[Node, ...], classified: list[Node]) -> list[Node]:
    """An e-mail address or a URL is one word, with all its punctuation."""
    result: list[Node] = []
    start = 0
    for end, part in enumerate((*parts, Sign.EDGE)):
        if not any(map(_ends_address, walk(part))):
            continue
        run, plain = parts[start:end], classified[start:end]
        required, anywhere = _spelling(run), _spelling(tuple(walk(Seq(run))))
        is_mail = "@" in required[1:-1]
        if "://" in required or "www." in required or (is_mail and "." in anywhere):
            plain = [_verbatim(Seq(run))]
        elif is_mail or "://" in anywhere or "www." in anywhere:
            plain = [alt([_verbatim(Seq(run)), seq(*plain)])]
        result += [*plain, *classified[end : end + 1]]
        start = end + 1
    return result


def _ends_address(node: Node) -> bool:
    if isinstance(node, Chars):
        return Kind.SPACE in _kinds(node) and not _kinds(node) & _IN_WORD
    return isinstance(node, Sign | Capture)


def _spelling(nodes: tuple[Node, ...]) -> str:
    return "".join(min(n.members) if isinstance(n, Chars) and len(n.members) == 1 else "_" for n in nodes)


def _verbatim(node: Node) -> Node:
    match node:
        case Chars():
            return _spelt(node)
        case Seq(parts):
            return seq(*map(_verbatim, parts))
        case Alt(parts):
            return alt(map(_verbatim, parts))
        case Repeat(body, least, most):
            return repeat(_verbatim(body), least, most)
    return node


def _spelt(chars: Chars) -> Node:
    """A short list of characters, such as [sz] or [Hh], becomes text."""
    if len(chars.members) == 1 and not chars.broad:
        return Text(min(chars.members).replace("’", "'"))
    folded = sorted({fold(char, "en") for char in chars.members})
    return alt(map(Text, folded)) if len(folded) <= 2 and chars == listed(chars.members) else chars


def _breaks(chars: Chars, before: Kind, after: Kind) -> list[Node]:
    """The readings of its members that end a word."""
    kinds = _kinds(chars)
    found: list[Node] = []
    if Kind.SPACE in kinds:
        found.append(Sign.SPACE if kinds & ~_IN_WORD == Kind.SPACE else Sign.SEPARATOR)
    elif Kind.PUNCTUATION in kinds:
        found.append(Sign.PUNCTUATION)
    if chars.broad:
        return found
    symbols = sorted(char for char in chars.members if kind_of(char) is Kind.SYMBOL)
    if "-" in chars.members and Kind.SPACE in before and after & (Kind.SPACE | Kind.DIGIT):
        symbols.append("-")
        if chars.members == {"-"} and before == Kind.SPACE and after in Kind.SPACE | Kind.DIGIT:
            found = []
    if Kind.UNSPACED in kinds or (symbols and chars != listed(chars.members) and not chars.source.isascii()):
        return [*found, Word(_spelt(chars))]
    return [*found, *(Word(Text(symbol)) for symbol in symbols)]


def _run(chars: Chars, least: int, most: int | None, before: Kind, after: Kind) -> Node:
    """From `least` to `most` characters of one class."""
    kinds = _kinds(chars)
    if not kinds:
        raise InvalidInput(f"The class {chars.source} holds no character that a rule can see.")
    breaks = _breaks(chars, before, after)
    if not kinds & _IN_WORD:
        return _between_words(chars, breaks, least, most, before, after)
    if before == Kind.UNSPACED and Kind.UNSPACED in after and Kind.LETTER in kinds and chars.broad:
        return repeat(ANY_WORD, least, most)
    # [\w-]+ and \S+ stand for one word: read as several, they would run on over spaces too.
    is_one_word = Kind.LETTER in kinds and not kinds & (Kind.SPACE | Kind.UNSPACED)
    if not breaks or is_one_word or all(char.isdigit() or char in ".,:" for char in chars.members):
        return repeat(_spelt(chars), least, most)
    breaks = [Sign.SEPARATOR if part is Sign.PUNCTUATION else part for part in breaks]
    one = alt([chars, *breaks])
    is_gap = least <= 1 and Kind.LETTER in kinds and Kind.UNSPACED not in before | after | kinds
    if is_gap and most is not None and most > _MAX_COUNTED:
        # Beside a space, the part of a word at that end of the gap is a whole one.
        at_ends = (before == Kind.SPACE) + (after == Kind.SPACE)
        return _gap(chars, breaks, least, max(most // _CHARS_A_WORD - at_ends, 0))
    if max(least, most or 0) > _MAX_COUNTED:
        raise InvalidInput(
            f"A count after {chars.source} counts characters across several words, and a rule counts words. "
            r"Write a gap as (\w+ ){0,5} or .*, and a number group by group, as \d{3} ?\d{4}."
        )
    if most is not None:
        return repeat(one, least, most)
    return seq(repeat(one, max(least - 1, 0), max(least - 1, 0)), _gap(chars, breaks, min(least, 1)))


def _gap(chars: Chars, breaks: list[Node], least: int, most_words: int | None = None) -> Node:
    """`.*` is the rest of a word; or that, a space, whole words, and the start of another word."""
    symbols = [part for part in breaks if isinstance(part, Word) and part.body != Text("-")]
    space = Sign.SPACE if Kind.SPACE in _kinds(chars) else Sign.SEPARATOR
    inside = ANY_CHAR if is_wild(chars) else chars
    part = Repeat(inside, 0, None)
    words = repeat(seq(alt([whole(part), *symbols]), space), 0, most_words)
    return Alt((Repeat(inside, least, None), seq(part, alt([space, *symbols]), words, part)))


def _between_words(
    chars: Chars, breaks: list[Node], least: int, most: int | None, before: Kind, after: Kind
) -> Node:
    joiners = set()
    if not chars.broad and least < 2 and most != 0:
        if before & _IN_WORD and after & _IN_WORD:
            joiners |= {char for char in chars.members if fold(char, "en") == "'"}
        if Kind.DIGIT in before & after:
            joiners |= chars.members & set(".,:")
    if not joiners:
        return _repeat(alt(breaks), least, most)
    joined = repeat(_spelt(listed(joiners)), least, 1)
    always = _IN_WORD if joiners.isdisjoint(".,:") else Kind.DIGIT
    if not least:
        always |= Kind.SPACE  # beside a space, optional punctuation reads as if it were absent
    if joiners == chars.members and (before | after) in always:
        return joined
    return Alt((joined, _repeat(alt(breaks), 1, most)))


def is_wild(chars: Chars) -> bool:
    return chars.members >= _WILD


def whole(body: Node) -> Node:
    """The word that `body` matches whole."""
    if isinstance(body, Repeat) and body.least == 0:
        body = repeat(body.body, 1, body.most)
    runs = [part if isinstance(part, Repeat) else Repeat(part, 1, 1) for part in items(body)]
    if (
        all(isinstance(run.body, Chars) and is_wild(run.body) for run in runs)
        and any(run.most is None for run in runs)
        and sum(run.least for run in runs) <= 1
    ):
        return ANY_WORD
    return Word(body)
