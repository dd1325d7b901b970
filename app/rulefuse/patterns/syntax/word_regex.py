"""Turns a /.../ into a test of one word.

Most match only a few words, such as /fares?/. Those become plain words, which need no regex at run time
and let the index skip the rule.
"""

import random
import unicodedata
from collections import deque
from functools import lru_cache

from rulefuse.patterns.automata.nfa import ACCEPTING, bits, build_nfa
from rulefuse.patterns.bounds import Work
from rulefuse.patterns.syntax.characters import read_regex
from rulefuse.patterns.syntax.rule import Mistake, excerpt
from rulefuse.patterns.syntax.tree import Chain, Choice, Node, Repeat, WordRegex, Words
from rulefuse.text import tokenize

_MOST_LISTED = 100
_WHY = "spaces, hyphens and punctuation separate words, and a symbol is a word of its own."


@lru_cache(maxsize=4096)
def word_test(source: str, language: str) -> Words:
    regex = read_regex(source, language)
    listed = _list(regex.tree) if regex.closed else None
    if listed is None:
        rng = random.Random(0)
        drawn = (_draw(regex.tree, rng) for _ in range(8))
        words = [word for word in drawn if _is_word(word, language)] or _search(regex.tree, language)
    else:
        words = [word for word in listed if _is_word(word, language)]
    if not words:
        raise Mistake(
            f"No single word can match /{excerpt(source)}/: {_WHY} Give each word its own part, "
            r"as in ab /\d+/ for ab-12."
        )
    for option in _options(regex.tree) if regex.closed else ():
        texts = sorted((_list(option) or set()) - {""})
        if texts and not any(_is_word(text, language) for text in texts):
            raise Mistake(
                f'No single word can match the "{excerpt(texts[0])}" of /{excerpt(source)}/: {_WHY} '
                "Write such alternatives outside the slashes, as in (new york | boston)."
            )
    if listed is not None:
        return Words(frozenset(words))
    examples = tuple(dict.fromkeys(words))
    return Words(regexes=frozenset([WordRegex(source, regex.exact, regex.coarse, examples)]))


def _is_word(text: str, language: str) -> bool:
    return [token.word for token in tokenize(text, language)] == [text]


def _options(node: Node) -> list[Node]:
    """The alternatives that each stand for a whole word."""
    match node:
        case Chain((only,)):
            return _options(only)
        case Choice(options):
            return [inner for option in options for inner in _options(option)]
    return [node]


def _list(node: Node) -> set[str] | None:
    """Every text that `node` matches, unless there are too many."""
    match node:
        case Words(characters):
            return set(characters)
        case Repeat(item, low, int(high)) if high < 10:
            return _list(Choice(tuple(Chain((item,) * count) for count in range(low, high + 1))))
        case Chain(children) | Choice(children):
            texts = {""} if isinstance(node, Chain) else set()
            for child in children:
                if (part := _list(child)) is None:
                    return None
                texts = {a + b for a in texts for b in part} if isinstance(node, Chain) else texts | part
                if len(texts) > _MOST_LISTED:
                    return None
            return texts
    return None


def _draw(node: Node, rng: random.Random) -> str:
    match node:
        case Words(characters):
            readable = [c for c in characters if c.isascii() and c.isalpha()] or [
                c for c in characters if c.isascii() and c.isdigit()
            ]
            return rng.choice(sorted(readable or characters or " "))
        case Chain(items):
            return "".join(_draw(item, rng) for item in items)
        case Choice(options):
            return _draw(rng.choice(options), rng)
    assert isinstance(node, Repeat)
    count = rng.randint(node.low, min(node.high or node.low + 2, node.low + 2))
    return "".join(_draw(node.item, rng) for _ in range(count))[:200]


def _search(tree: Node, language: str) -> list[str]:
    """A shortest text that both `tree` and the shape of a word allow, breadth first through their product."""
    regex = build_nfa(tree)
    characters = {c for leaf in regex.leaves.values() for c in leaf.words}
    shape = build_nfa(_word_shape(characters, language))
    queue = deque([(regex.start, shape.start, "")])
    seen, work = set(), Work()
    while queue:
        step, shape_step, text = queue.popleft()
        ours, theirs = regex.reach(step), shape.reach(shape_step)
        if ours & ACCEPTING and theirs & ACCEPTING:
            return [text]
        for leaf in (regex.leaves[position] for position in bits(ours & ~ACCEPTING)):
            work.spend(theirs.bit_count())
            for other in (shape.leaves[position] for position in bits(theirs & ~ACCEPTING)):
                if (leaf.next, other.next) not in seen and (common := leaf.words & other.words):
                    seen.add((leaf.next, other.next))
                    queue.append((leaf.next, other.next, text + min(common, key=lambda c: (c < "a", c))))
    return []


def _word_shape(characters: set[str], language: str) -> Node:
    """The tokenizer's idea of a word, over these characters."""

    def one(*groups: set[str] | str) -> Node:
        return Words(frozenset().union(*groups))

    def many(*items: Node, least: int = 1) -> Node:
        return Repeat(Chain(items), least, None)

    marks = {c for c in characters if unicodedata.category(c)[0] == "M"}
    letters = {c for c in characters if _is_word(f"a{c}a", language)} - {"'"}
    singles = {c for c in characters - letters if _is_word(c, language)}
    pictures = {c for c in singles if not c.isascii() and not c.isalnum()}
    digit = one({c for c in letters if c.isdecimal()})
    run = many(Choice((one(letters), Chain((digit, many(one(".,:"), digit))))))
    label = (many(one(letters, "-"), least=0), one(letters))
    scheme = Choice((Chain((many(one(letters)), *map(one, "://"))), Chain(tuple(map(one, "www.")))))
    path = letters | set("/#=&%+~_@$*-()")
    plain = (run, many(one("'"), run, least=0))
    email = (one(letters), many(one(letters, "._%+'-"), least=0), one("@"), *label, many(one("."), *label))
    url = (scheme, many(one(path, ".,:;!?'"), least=0), one(path))
    single = (one(singles), many(one(marks), least=0))
    return Choice((*map(Chain, (plain, email, url, single)), many(one(pictures))))
