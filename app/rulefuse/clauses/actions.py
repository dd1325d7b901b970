"""What a message asks to have done, and to which thing.

To an encoder, "pause my plan" is nearly "cancel my plan". So each language's file sorts the common verbs and
nouns of requests into kinds, whose names all languages share. Under `[actions]`:

- `verbs` and `things` name their kind. `signs` are other words that show it or call for it, as "stolen" calls
  for blocking; they also stand for the longer words that they begin. A word may be of several kinds.
- A verb without its `infinitive` ending is a sign, and with one of `orders` in its place an imperative.
- `lead` has what may come before a request's verb, besides stop words. With `verb_last`, it may come last.
- A word just after one of `determiners` is no verb.

Signs can only spare a message, so they may be loose. Verbs and things must be plain.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from rulefuse.clauses.grammar import grammar
from rulefuse.text.accents import plain_spellings
from rulefuse.text.languages import language, phrases

Kinds = frozenset[str]

PRICE = "price"

# A shorter sign begins too many other words, and counts only as a whole one.
_SHORTEST_STEM = 4
_NONE: Kinds = frozenset()


@dataclass(frozen=True, eq=False)
class Actions:
    """The mappings give each word's kinds. All words are tokens, with their accents and without."""

    verbs: Mapping[str, Kinds]
    things: Mapping[str, Kinds]
    signs: Mapping[str, Kinds]
    thing_kinds: Kinds
    lead: frozenset[str]
    determiners: frozenset[str]
    negators: frozenset[str]
    verb_last: bool

    def shown(self, words: Iterable[str]) -> Kinds:
        """The kinds that these words may have to do with."""
        return frozenset(
            kind
            for word in words
            for size in range(min(len(word), _SHORTEST_STEM), len(word) + 1)
            for kind in self.signs.get(word[:size], _NONE)
        )

    def asks_other(self, words: Sequence[str], kinds: Kinds) -> bool:
        """Does the main verb, or the thing, belong to none of these kinds, with no sign of them beside it?"""
        verb = self.main_verb(words)
        if verb is None or not self.negators.isdisjoint(words):
            return False
        if kinds.isdisjoint(self.verbs[verb]):
            others = (word for place, word in enumerate(words) if not self._is_noun(words, place))
            if kinds.isdisjoint(self.shown(others) - self.thing_kinds):
                return True
        named = [self.things[word] for word in words if word in self.things and word != verb]
        if not named or not all(map(kinds.isdisjoint, named)):
            return False
        own = kinds & self.thing_kinds
        return bool(own) and own.isdisjoint(self.shown(word for word in words if word != verb))

    def main_verb(self, words: Sequence[str]) -> str | None:
        """If it is one of `verbs`."""
        before = ""
        for word in words:
            if word not in self.lead:
                if word in self.verbs and before not in self.determiners:
                    return word
                break
            before = word
        return words[-1] if self.verb_last and words and words[-1] in self.verbs else None

    def _is_noun(self, words: Sequence[str], place: int) -> bool:
        """In "cancel order" and "cancel my last booking", nothing is ordered or booked."""
        word = words[place]
        if word in self.things and self.determiners.isdisjoint(words[place + 1 : place + 2]):
            return True
        # After a noun may come a verb or its particle: "turn my alarm off".
        reach = 1 if word in self.verbs or len(word) < _SHORTEST_STEM else 2
        return not self.determiners.isdisjoint(words[max(place - reach, 0) : place])


@cache
def actions(code: str) -> Actions:
    data = language(code).actions
    verbs, things, signs = (
        [(word, kind) for kind, listed in data[name].items() for word in _spellings(listed)]
        for name in ("verbs", "things", "signs")
    )
    stems = [(re.sub(f"(?:{data['infinitive']})$", "", verb), kind) for verb, kind in verbs]
    verbs += [(stem + ending, kind) for stem, kind in stems for ending in data["orders"]]
    # "Stop" may ask for a pause, but an intent that stops things need not pause them.
    plainest = dict(reversed(verbs + stems))
    determiners = _spellings(data["determiners"])
    return Actions(
        _by_word(verbs),
        _by_word(things),
        _by_word([*plainest.items(), *things, *signs]),
        frozenset(data["things"]),
        language(code).stop_words | _spellings(data["lead"]) | determiners,
        determiners,
        grammar(code).negators,
        data.get("verb_last", False),
    )


def _spellings(listed: str) -> frozenset[str]:
    return frozenset(form for (word,) in phrases(listed) for form in (word, *plain_spellings(word)))


def _by_word(pairs: Iterable[tuple[str, str]]) -> dict[str, Kinds]:
    kinds: dict[str, Kinds] = defaultdict(frozenset)
    for word, kind in pairs:
        kinds[word] |= {kind}
    return dict(kinds)
