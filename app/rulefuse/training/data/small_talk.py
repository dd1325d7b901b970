"""Short messages that every bot gets and that ask it for nothing: small talk, lone letters and stop words.

A small bot trains for a dozen steps, too few to learn them. So they are also filed beside its examples, to be
refused word for word. Small talk is kept or left out by kind: a bot with one greeting has a right to all.
"""

import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from rulefuse.text.accents import unaccented
from rulefuse.text.languages import Phrase, language
from rulefuse.training.data.items import Item

# "thanks for that" is an example of thanks; "cancel my plan thanks" is not.
_EXAMPLE_WORDS_A_WORD = 3
# An intent is a kind of small talk if this share of its examples begin with one of the kind's set phrases.
# A stray "ok" among the examples of an order is fewer.
_LEAST_SHARE = 0.25


def lacking_small_talk(
    codes: Sequence[str], taught: Iterable[Phrase], is_ruled: Callable[[Phrase], object]
) -> list[list[Phrase]]:
    """The kinds that no example begins with and no rule matches. English ones are typed at every bot.

    In a language that we have no phrases of, there is no telling which kinds the examples are.
    """
    if not codes:
        return []
    kinds: dict[str, list[Phrase]] = {}
    for code in dict.fromkeys([*codes, "en"]):
        for kind, phrases in language(code).small_talk.items():
            kinds.setdefault(kind, []).extend(phrases)
    longest = max(len(phrase) for phrases in kinds.values() for phrase in phrases)
    openings = {opening for words in taught for opening in _openings(words, longest)}
    return [
        list(dict.fromkeys(phrases))
        for phrases in kinds.values()
        if not any(_plain(phrase) in openings or is_ruled(phrase) for phrase in phrases)
    ]


def other_set_phrases(codes: Sequence[str], examples: Sequence[Item]) -> list[Item]:
    """More examples for an intent that is one kind of small talk: "go ahead", where it has "yes".

    If two intents have phrases of a kind, or one is out of scope, the project draws lines that we cannot see.
    """
    found: list[Item] = []
    plain = [(_plain(item.words), item.labels) for item in examples]
    taught, sizes = {words for words, _ in plain}, Counter(item.labels for item in examples)
    for kind in language("en").set_phrases:
        phrases = {_plain(phrase): phrase for code in codes for phrase in language(code).set_phrases[kind]}
        holders = {labels for words, labels in plain if words in phrases}
        if len(holders) == 1 and (holder := holders.pop()):
            longest = max(map(len, phrases))
            own = (words for words, labels in plain if labels == holder)
            alike = sum(not phrases.keys().isdisjoint(_openings(words, longest)) for words in own)
            if alike >= _LEAST_SHARE * sizes[holder]:
                found += [Item(phrase, holder) for key, phrase in phrases.items() if key not in taught]
    return found


def _openings(words: Phrase, longest: int) -> list[Phrase]:
    """Its first words, wherever they are enough of it to say what kind it is."""
    sizes = range(1, longest + 1)
    return [_plain(words[:size]) for size in sizes if len(words) <= _EXAMPLE_WORDS_A_WORD * size]


def _plain(words: Phrase) -> Phrase:
    return tuple(map(unaccented, words))


def lone_words(codes: Sequence[str], taught: Sequence[Phrase]) -> list[Phrase]:
    """Stop words, and the letters of the project's alphabet, but for those that are taught or small talk."""
    words = {word for code in codes for word in language(code).stop_words}
    used = set("".join({word for phrase in taught for word in phrase}))
    words.update(string.ascii_lowercase, filter(_is_letter, used))
    talk = {p for code in (*codes, "en") for phrases in language(code).small_talk.values() for p in phrases}
    spoken_for = talk.union(taught)
    return [(word,) for word in sorted(words) if (word,) not in spoken_for]


def _is_letter(character: str) -> bool:
    """A wide one, as in Chinese or Korean, is a word."""
    return character.isalpha() and unicodedata.east_asian_width(character) != "W"
