"""From the tagger's spans of words to entities: their bounds, their values, and which are sure enough."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from rulefuse.data.answer import Entity
from rulefuse.entities.captures import Found
from rulefuse.entities.cues import cues_of
from rulefuse.entities.non_answers import is_non_answer
from rulefuse.entities.schema import KnownValues, Schema, phrase_of
from rulefuse.entities.tags import Span
from rulefuse.entities.windows import MOST_WORDS
from rulefuse.patterns.matching.affixes import Affixes
from rulefuse.text import Token

# Above this, F1 falls where examples are few. Without annotations, the tagger has seen few real sentences.
LEAST, LEAST_UNANNOTATED = 0.1, 0.7
# Most sentences of a long message are not its request. In unrelated prose, most false finds are lower.
LEAST_IN_LONG = 0.5

_SHORTEST_STEM = 3


@dataclass(slots=True)
class SpanReader:
    """For one message, and what the rules captured in it."""

    schema: Schema
    known: KnownValues
    affixes: Affixes
    correct: Callable[[str], str]
    """Corrects a word's typo."""
    text: str
    tokens: Sequence[Token]
    found: Sequence[Found]

    def entities(self, spans: list[Span], scores: list[float], expect: Collection[str]) -> Iterator[Entity]:
        """`scores` has each word's log probability."""
        least = LEAST if len(self.tokens) <= MOST_WORDS else LEAST_IN_LONG
        for span in self._joined(spans):
            name, role, group = self.schema.slots[span.slot]
            confidence = math.exp(min(scores[span.first : span.last]))
            if confidence < (least if name in expect or name in self.schema.marked else LEAST_UNANNOTATED):
                continue
            if read := self._read(name, span, name in expect):
                start, end, value = read
                end += self.schema.closes(name, self.text, start, end)
                yield Entity(
                    name, value or self.text[start:end], start, end, "model", confidence, role, group
                )

    def _read(self, name: str, span: Span, expected: bool) -> tuple[int, int, str | None] | None:
        """The entity's offsets, and its value unless that is its words. None if they are no such entity."""
        schema, language = self.schema, self.affixes.language
        cues = cues_of(language)
        start, end, phrase = self._place(name, span)
        stock = is_non_answer(self.tokens, language)
        if self._is_known(name, start, end, phrase):
            # "Stop" may be an annotated value, but "one moment" holds no count.
            value = schema.values.get(phrase, {}).get(name)
            return None if stock and name in schema.kinds else (start, end, value)
        tokens, closed = self.tokens[span.first : span.last], name in schema.closed
        if stock or (expected and cues.begin_with_negation(tokens)):
            return None
        words = [token.word for token in tokens]
        value = self.known.value(name, words)
        if closed and not value:
            value = self.known.value(name, list(map(self.correct, words)))
        if value:
            return tokens[0].start, tokens[-1].end, value
        # Only the words around it, or a question before it, can show that an unknown word is one more name.
        if closed and not (name in schema.proper and (expected or len(tokens) < len(self.tokens))):
            graded = len(words) > 1 and words[0] in cues.between
            return self._read(name, span._replace(first=span.first + 1), expected) if graded else None
        return None if self._only_resembles(name, phrase) else (start, end, None)

    def _joined(self, spans: list[Span]) -> list[Span]:
        """Two neighbours of one slot are one value, `Mei Ling`, unless both are known: `ham pineapple`."""
        joined = spans[:1]
        for span in spans[1:]:
            before, name = joined[-1], self.schema.slots[span.slot].name
            if (
                (before.slot, before.last) == (span.slot, span.first)
                and self.text[self.tokens[before.last - 1].end : self.tokens[span.first].start]
                in ("", " ", "-")
                and name not in self.schema.kinds
                and not all(self._is_known(name, *self._place(name, half)) for half in (before, span))
            ):
                joined[-1] = before._replace(last=span.last)
            else:
                joined.append(span)
        return joined

    def _place(self, name: str, span: Span) -> tuple[int, int, str]:
        """Its offsets and its words, without what is joined to its ends."""
        first, last = self.tokens[span.first], self.tokens[span.last - 1]
        phrase = " ".join(token.word for token in self.tokens[span.first : span.last])
        whole = place = first.start, last.end
        for _, (captured, start, end, *_) in self.found:
            if captured == name and first.start <= start < first.end and last.start < end <= last.end:
                place = start, end
                break
        else:
            if name not in self.schema.values.get(phrase, ()) and name not in self.schema.whole:
                place = self.affixes.trim(self.text, *whole, name)
        return *place, phrase if place == whole else phrase_of(
            self.text[slice(*place)], self.affixes.language
        )

    def _is_known(self, name: str, start: int, end: int, phrase: str) -> bool:
        return name in self.schema.values.get(phrase, ()) or any(
            c[:3] == (name, start, end) for _, c in self.found
        )

    def _only_resembles(self, name: str, word: str) -> bool:
        """Where annotations show what may be joined to a value, a value with anything else is another word,
        unless that is a case ending.

        To a network that reads subword pieces, lemonade is a lemon.
        """
        affixes = [affix for side in self.affixes.by_name.get(name, ()) for affix in side if "'" not in affix]
        stems = (word[:length] for length in range(_SHORTEST_STEM, len(word)))
        return bool(affixes) and " " not in word and any(name in self.schema.values.get(s, ()) for s in stems)
