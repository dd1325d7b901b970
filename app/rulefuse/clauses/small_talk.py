"""Finds greetings, thanks and the like. English ones are typed at every bot."""

from collections.abc import Sequence

from rulefuse.text.accents import unaccented
from rulefuse.text.languages import language

_LONGEST = 6


class SmallTalk:
    def __init__(self, codes: Sequence[str]) -> None:
        listed = [
            (phrase, kind)
            for code in (*codes, "en")
            for kind, phrases in language(code).small_talk.items()
            for phrase in phrases
        ]
        self._kinds = {tuple(map(unaccented, phrase)): kind for phrase, kind in listed}
        self._sizes: dict[str, set[int]] = {}
        for phrase in self._kinds:
            self._sizes.setdefault(phrase[0], set()).add(len(phrase))
        self.starts = frozenset(phrase[0] for phrase, _ in listed).union(self._sizes)

    def occurs(self, words: Sequence[str]) -> bool:
        """Is there any among more words than two? Fewer leave no room for a request beside it."""
        if len(words) <= 2 or self.starts.isdisjoint(words):
            return False
        plain = tuple(map(unaccented, words))
        return any(
            plain[place : place + size] in self._kinds
            for place, word in enumerate(plain)
            for size in self._sizes.get(word, ())
        )

    def kind(self, words: Sequence[str]) -> str | None:
        """If small talk is all that they are. "Hi good morning" has its first phrase's kind."""
        if not 0 < len(words) <= _LONGEST or words[0] not in self.starts:
            return None
        plain = tuple(map(unaccented, words))
        for size in range(len(plain), 0, -1):
            if plain[:size] in self._kinds and (size == len(plain) or plain[size:] in self._kinds):
                return self._kinds[plain[:size]]
        return None
