"""The patterns by which a language joins clauses, makes requests and refuses things.

They stand under `[grammar]` in the language's file, as regular expressions over a clause's words: in lower
case, without accents, one space apart, and with `apostrophe` in place of each apostrophe. `$name` stands for
one of `names` or another pattern. A line break and the indent after it are ignored. A match is whole words.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from string import Template

import regex

from rulefuse.text.accents import unaccented
from rulefuse.text.languages import language, phrases

Pattern = regex.Pattern[str]

# In a shorter word, a swap makes another word: "nao", "ano".
_SHORTEST_SWAPPED = 4


@dataclass(frozen=True, eq=False)
class Grammar:
    code: str
    apostrophe: str
    elided: str
    """Letters that stand for a word before an apostrophe."""
    spellings: Mapping[str, str]
    slips: Mapping[str, str]
    """The word that a mistyped one stands for, of those that a refusal hangs on."""
    negators: frozenset[str]
    """Words that negate, as tokens: with their accents and without."""
    cues: frozenset[str]
    """No refusal or denial is looked for in a message without one of these."""
    light: frozenset[str]
    """Words that do not say what is negated: stop words, and those that the refusals are worded with."""
    conjunction: Pattern
    """Starts a clause, and is no part of it."""
    filler: Pattern
    """No part of a clause that it begins."""
    continuation: Pattern
    """All that follows a comma, where that is no clause of its own."""
    opener: Pattern
    """Begins a request, even with nothing to set it off, unless it follows a `link`."""
    link: Pattern
    question: Pattern
    """Like `command`, makes a request of a clause that it begins."""
    command: Pattern
    refusal: Pattern
    """From here to the end of the clause, a wish or an order is negated."""
    hasty_refusal: Pattern
    """One that lacks its subject, its verb or the comma before it. Examples are not searched for these."""
    resumption: Pattern
    """A request that follows a refusal with nothing between them: "I don't want it cancel my plan"."""
    denial: Pattern
    """The same for a statement, which may be a complaint. Without its `not` groups, it is affirmed."""
    harmless: Pattern
    """What is refused only in a manner of speaking: "don't forget", "I don't want to wait"."""
    undoing: Pattern
    """Words for ending something."""
    keeping: Pattern
    """Shows that what is refused is to go on having something."""

    def is_content(self, word: str) -> bool:
        return word.rpartition(" ")[2] not in self.light

    def mend(self, word: str) -> str:
        """A token as it was meant, also where an elided word has lost its apostrophe: "nannulez"."""
        if word[0] in self.elided and self.undoing.fullmatch(unaccented(word[1:])):
            return f"{word[0]}'{word[1:]}"
        return self.slips.get(word, word)

    def spell(self, word: str) -> str:
        """A token as the patterns see it."""
        return self.spellings.get(word) or unaccented(word).replace("'", self.apostrophe)


def _slips(word: str, listed: list[str]) -> set[str]:
    """Swapped and doubled letters are added. A lost or wrong letter too often makes another word."""
    if len(word) < _SHORTEST_SWAPPED:
        return set(listed)
    swapped = (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1))
    doubled = (word[: i + 1] + word[i:] for i in range(len(word)))
    return {*listed, *swapped, *doubled} - {word}


@cache
def grammar(code: str) -> Grammar:
    data = language(code).grammar
    sources = {name: re.sub(r"\n\s*", "", text) for name, text in (data["names"] | data["patterns"]).items()}

    def expanded(name: str) -> str:
        template = Template(sources[name])
        return f"(?:{template.substitute({used: expanded(used) for used in template.get_identifiers()})})"

    def tokens(name: str) -> frozenset[str]:
        return frozenset(form for (word,) in phrases(data[name]) for form in (word, unaccented(word)))

    return Grammar(
        code,
        data["apostrophe"],
        data.get("elided", ""),
        data.get("spellings", {}),
        {slip: word for word, listed in data["slips"].items() for slip in _slips(word, listed.split())},
        tokens("negators"),
        tokens("negators") | tokens("other_cues"),
        language(code).stop_words | tokens("negators") | tokens("other_cues") | tokens("light"),
        **{name: regex.compile(rf"(?<!\S){expanded(name)}(?!\S)") for name in data["patterns"]},
    )
