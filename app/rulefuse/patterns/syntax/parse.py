"""Recursive descent from a pattern's pieces to a tree.

Whatever would silently mean something other than its author meant is a mistake, with the remedy in its
message. The parser reads on after one wherever it can, so that a line's mistakes are reported together.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace

from rulefuse.patterns import bounds
from rulefuse.patterns.syntax.lex import Piece, lex, quote
from rulefuse.patterns.syntax.rule import Mistake, excerpt
from rulefuse.patterns.syntax.tree import (
    ANY,
    Anchor,
    Capture,
    Choice,
    Listed,
    Node,
    Repeat,
    Words,
    chain,
    choice,
    repeat_counts,
)
from rulefuse.text import tokenize
from rulefuse.values import IN_DIGITS

Reader = Callable[[str], Node]

_MOST_MISTAKES = 10
STAND_IN = Words(frozenset("?"))
_UNREADABLE = re.compile("[\0-\x08\x0e-\x1b\x7f\ud800-\udfff\ufffd]")
_WIDE_SYNTAX = re.compile("[｜＠＾［］｛｝]")
_STRAYS = {
    "/": 'This / starts a /.../ that is empty or never closed. For the symbol, write "/".',
    "@": 'A name must follow @. For the symbol, write "@".',
    "#": 'A comment needs a line of its own. For the symbol, write "#".',
    "{": "A repeat is written {2}, {0,5} or {2,}, and a capture (?<name> ...).",
    "}": "This } closes no repeat.",
    "[": "Square brackets belong around an intent, alone on its line, or inside /.../. "
    "For optional words, write (some words)?.",
    "]": "This ] closes nothing.",
    "\\": r'A backslash belongs inside /.../, as in /\d+/. Put symbols in quotes, as in "c++".',
}


def _check_size(size: int) -> None:
    if size > bounds.SIZE:
        raise Mistake(
            f"With its definitions and repeats written out, this has over {bounds.SIZE:,} parts. "
            "Use smaller repeats, or move long alternatives into a word list."
        )


def _run_together(left: str, right: str) -> bool:
    return any(token.start < len(left) < token.end for token in tokenize(left + right))


class Parser:
    """`resolve` gives the tree of an @name and `slashes` that of a /.../; either may raise Mistake."""

    of_intents = False

    def __init__(self, pattern: str, language: str, resolve: Reader, slashes: Reader) -> None:
        self.pattern = pattern
        self.language = language
        self.resolve = resolve
        self.slashes = slashes
        self.pieces: list[Piece] = []
        self.at = 0
        self.borrowed = 0
        self.mistakes: list[Mistake] = []

    def parse(self) -> tuple[Node, list[Mistake]]:
        try:
            return self.whole(), self.mistakes
        except Mistake as fatal:
            return STAND_IN, [*self.mistakes, fatal]

    def whole(self) -> Node:
        if len(self.pattern) > bounds.LINE_CHARS:
            raise Mistake(f"This line is over {bounds.LINE_CHARS:,} characters. Use a word list instead.")
        if bad := _UNREADABLE.search(self.pattern):
            raise Mistake(f"U+{ord(bad[0]):04X} is not text. Save the file as UTF-8.", bad.start())
        self.pieces = lex(self.pattern, self.of_intents)
        self.pieces.append(Piece("over", "", len(self.pattern), len(self.pattern)))
        if label := re.match(r"([^\W\d]+):(\s|$)", self.pattern):
            self.note(
                f"{excerpt(label[1])}: is not a kind of rule. Write one of hint:, veto:, after:, entity: "
                "and lookup:, or drop the colon.",
                self.pieces[0],
            )
        if re.match(r"-\s+[^\W\d]", self.pattern):
            self.note('A rule needs no bullet: this - would be a word. For the symbol, write "-".', self.next)
        tree = self.options(0)
        if self.next.kind == "close":
            raise Mistake("This ) closes nothing.", self.next.start)
        if tree.depth > 3 * bounds.NESTING:
            raise Mistake("With its definitions written out, this is nested too deep. Flatten them.")
        _check_size(tree.size)
        return tree

    @property
    def next(self) -> Piece:
        return self.pieces[self.at]

    def take(self) -> Piece:
        self.at += 1
        return self.pieces[self.at - 1]

    def note(self, message: str, piece: Piece) -> Node:
        if len(self.mistakes) == _MOST_MISTAKES - 1:
            raise Mistake(message, piece.start)
        self.mistakes.append(Mistake(message, piece.start))
        return STAND_IN

    def options(self, depth: int) -> Node:
        options = [self.sequence(depth)]
        while self.next.kind == "bar":
            self.take()
            options.append(self.sequence(depth))
        return choice(options)

    def sequence(self, depth: int) -> Node:
        items: list[Node] = []
        while self.next.kind not in ("bar", "close", "over"):
            piece = self.next
            if piece.kind == "start" and items:
                self.note('No word can come before ^. For the symbol, write "^".', piece)
            if piece.kind == "end" and self.pieces[self.at + 1].kind not in ("bar", "close", "over"):
                self.note('No word can come after $. For the symbol, write "$".', piece)
            if self.at:
                self.check_spacing(self.pieces[self.at - 1], piece)
            _check_size(self.borrowed)
            nodes = self.atom(depth)
            items += self.repeated(nodes, piece) if self.next.kind == "repeat" else nodes
        if not items:
            return self.note(
                "A word is missing here: punctuation only separates words, and no side of | may be empty. "
                "For an optional part, write (some words)?.",
                self.next,
            )
        return chain(items)

    def check_spacing(self, before: Piece, piece: Piece) -> None:
        """Parts with no space between them look like one word, and would match as two."""
        parts = {"text", "quote", "slashes", "name", "any"}
        if before.end != piece.start or before.kind not in {*parts, "close", "repeat"}:
            return
        if piece.kind not in {*parts, "open", "capture"} or "quote" in (before.kind, piece.kind):
            return
        if before.kind == "repeat" and self.mistakes and self.mistakes[-1].offset == before.start:
            return
        after = self.pieces[self.at + 1]
        if piece.text == ":" and after.start == piece.end and after.kind in ("name", "slashes", "capture"):
            self.note(r"A time such as 10:30 is one word. Write /\d+:\d+/, or remove the colon.", piece)
            return
        if before.kind == "text" and not _run_together(before.text, "a"):
            return
        # Read alone, the hyphen of (a)-(b) would stand free and be a word.
        is_dash = piece.text == "-" or re.match(r"-\d", piece.text)
        if piece.kind == "text" and not _run_together("a", piece.text) and not is_dash:
            return
        if "any" in (before.kind, piece.kind):
            self.note("A . stands for any one word. Remove it, or put spaces around it; .* is a gap.", piece)
        else:
            self.note(
                f"{excerpt(piece.text)} is stuck to what comes before it, but would match a separate word. "
                "Add a space or, to vary part of a word, use slashes, as in /(re)?book/.",
                piece,
            )

    def atom(self, depth: int) -> list[Node]:
        piece = self.take()
        try:
            match piece.kind:
                case "text" | "quote":
                    return self.words(piece)
                case "slashes":
                    return [self.slashes(piece.text[1:-1])]
                case "name":
                    named = self.resolve(piece.text[1:])
                    self.borrowed += named.size
                    return [named]
        except Mistake as mistake:
            return [self.note(mistake.message, piece._replace(start=piece.start + mistake.offset))]
        match piece.kind:
            case "any":
                return [ANY]
            case "start" | "end":
                return [Anchor(piece.kind == "start")]
            case "not":
                return [self.negation(piece, depth)]
            case "open" | "capture":
                return [self.group(piece, depth)]
            case "flags":
                raise Mistake("Write a group as ( ... ) and a capture as (?<name> ...).", piece.start)
            case "repeat":
                advice = f'For any words write .{piece.text}, and for the symbol "{piece.text}".'
                return [self.note(f"There is nothing for this {piece.text} to repeat. {advice}", piece)]
        return [self.note(_STRAYS.get(piece.text[0], "This quote is never closed."), piece)]

    def words(self, piece: Piece) -> list[Node]:
        text = piece.text[1:-1] if piece.kind == "quote" else piece.text
        tokens = tokenize(text, self.language)
        if piece.kind == "quote":
            if not tokens:
                raise Mistake(f"{excerpt(piece.text)} holds no word: punctuation only separates words.")
            if "\\" in text:
                raise Mistake("Quotes need no backslashes, and a regex goes between slashes.")
        elif text == "=":
            raise Mistake('A definition is written @name = words. For the symbol, write "=".')
        elif wide := _WIDE_SYNTAX.search(text):
            narrow = unicodedata.normalize("NFKC", wide[0])
            raise Mistake(
                f"This {wide[0]} is full-width, and would be read as text. Write {narrow}.", wide.start()
            )
        elif at := next((token for token in tokens if token.word == "@"), None):
            raise Mistake('Put a space before an @name. For the symbol, write "@".', at.start)
        elif "." in text:
            inside = {index for token in tokens for index in range(token.start, token.end)}
            for index, character in enumerate(text):
                if character == "." and index not in inside:
                    raise Mistake(
                        "A . stuck to a word would stand for one more word. Full stops are ignored in "
                        f"messages: write {excerpt(quote(text.replace('.', ' ')))}, or put spaces around "
                        "the . if you mean any word.",
                        index,
                    )
        return [Words(frozenset([token.word])) for token in tokens]

    def group(self, opening: Piece, depth: int) -> Node:
        if depth >= bounds.NESTING:
            raise Mistake(f"Brackets are nested over {bounds.NESTING} deep. Flatten them.", opening.start)
        inner = self.options(depth + 1)
        if self.next.kind != "close":
            raise Mistake("This ( is never closed.", opening.start)
        self.take()
        return Capture(opening.text[3:-1], inner) if opening.kind == "capture" else inner

    def negation(self, mark: Piece, depth: int) -> Node:
        if self.next.start != mark.end or self.next.kind not in ("text", "quote", "slashes", "name", "open"):
            return self.note("A ! goes straight before the word to exclude, as in !not. Remove it.", mark)
        noted = len(self.mistakes)
        nodes = self.atom(depth)
        if len(nodes) == 1 and isinstance(nodes[0], Choice):
            nodes = [self.single_words(nodes[0])]
        if len(nodes) == 1 and isinstance(node := nodes[0], Words | Listed) and not node.negated:
            return replace(node, negated=True)
        if len(self.mistakes) > noted:
            return STAND_IN
        return self.note(
            "A ! excludes single words, as in !(no | not). To rule out a phrase, write a veto: rule.", mark
        )

    def single_words(self, node: Node) -> Node:
        """Among words to exclude, as in `!(@number | none)`, a number is one word in digits."""
        if isinstance(node, Choice):
            return choice([self.single_words(option) for option in node.options])
        is_number = isinstance(node, Listed) and node.built_in and node.name == "number" and not node.negated
        return self.slashes(IN_DIGITS) if is_number else node

    def repeated(self, nodes: list[Node], first: Piece) -> list[Node]:
        last, mark = self.pieces[self.at - 1], self.take()
        low, high = repeat_counts(mark.text)
        written = excerpt(self.pattern[first.start : last.end])
        if last.kind in ("text", "quote", "name") and not self.of_intents:
            advice = f"Write ({written}){mark.text} to repeat it or make it optional"
            if last.kind == "text" and last.end == mark.start:
                advice += f", /{excerpt(last.text)}{mark.text}/ to vary its last letter"
            ending = "; a question mark in a message is ignored, so you can also drop it."
            if mark.text != "?":
                ending = f', .{mark.text} for any words, or "{mark.text}" in quotes for the symbol.'
            self.note(f"A {mark.text} straight after {written} is ambiguous. {advice}{ending}", mark)
        elif last.kind in ("start", "end"):
            self.note(f"{last.text} cannot be repeated. For any words, write .{mark.text}.", mark)
        elif max(low, high or 0) > bounds.REPEAT:
            self.note(f"A repeat may count up to {bounds.REPEAT}. Use * or + for more.", mark)
        elif high is not None and high < max(low, 1):
            self.note(f"{mark.text} allows nothing: the most must be at least 1, and come second.", mark)
        elif self.next.kind == "repeat":
            self.note("One repeat cannot follow another, and all are greedy. Remove this one.", self.next)
        else:
            return [Repeat(chain(nodes), low, high)]
        while self.next.kind == "repeat":
            self.take()
        return [STAND_IN]
