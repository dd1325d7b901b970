"""The one merge of what rules capture, what lookups suggest and what the tagger finds.

1. Captures of rules are all reported, even where they overlap.
2. A tagged entity is added, unless it
   - overlaps a rule's entity of the same name, which then takes its role and group;
   - overlaps one of another name and does not contain it. A bare rule, `entity: (?<city> @city)`, only says
     what the words are, so a tagged `origin` stands beside it;
   - is a number inside a rule's date or time;
   - is no built-in value, where a bare rule found one for that name.
3. A lookup of an entity that the tagger has learnt only gives its value. Any other is added, unless it
   - lies inside another entity, or overlaps a tagged one (a built-in value may cover the same words);
   - is no built-in value, where its entity has one already;
   - shares its list and its words with a lookup of another name, and is not expected.
4. A bare answer fills what is expected and still empty.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from rulefuse.data.answer import Entity
from rulefuse.entities.captures import Found, captures, is_bare
from rulefuse.patterns import Rule, RuleSet, Scan
from rulefuse.patterns.matching.ruleset import Capture
from rulefuse.values import KINDS, in_digits, local_time, resolve, whole_number

Span = TypeVar("Span", Entity, Capture)

# Characters: a few words.
_BLOCK = 16
_MOMENTS = ("date", "time", "datetime")


@dataclass(slots=True)
class Sources:
    text: str
    intent: str | None
    rules: RuleSet
    now: datetime
    found: Sequence[Found]
    """The captures of every matching rule."""
    tagged: Sequence[Entity] = ()
    learnt: Collection[str] = ()
    """The entities that examples annotate, whose lookups the tagger overrules."""
    kinds: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The built-in values that an entity usually is."""
    expect: Collection[str] = ()
    answers: Sequence[Capture] = ()
    """What would fill an expected entity, were it among the words that its rules want around it."""


def captured(text: str, scan: Scan, intent: str | None) -> list[Entity]:
    """The entities that the rules give with no model."""
    return merge(Sources(text, intent, scan.rules, local_time(None, "UTC"), captures(scan)))


def merge(sources: Sources) -> list[Entity]:
    """From left to right, and the longer first."""
    ruled = [(rule, _entity(capture, sources)) for rule, capture in _distinct(sources, lookups=False)]
    entities = [entity for _, entity in ruled]
    for guess in _with_whole_numbers(sources):
        _settle(guess, sources)
        if not _yields(guess, ruled):
            entities.append(guess)
    if listed := [c for _, c in _distinct(sources, lookups=True) if c.name not in sources.learnt]:
        rivals, others = _nearby(listed), _nearby(entities)
        # As for the tagger, a built-in value displaces vaguer words for the same entity.
        resolved = {e.name for e in entities if e.resolved is not None}
        entities += [
            _entity(c, sources)
            for c in listed
            if (c.name not in resolved or _built_in(c)) and _stands(c, rivals(c), others(c), sources.expect)
        ]
    for name in sources.expect:
        if all(other.name != name for other in entities) and (answer := _answer(name, sources, entities)):
            entities = [e for e in entities if e.source == "rule" or not _overlap(e, answer)]
            entities.append(_entity(answer, sources))
    if len(entities) > 1:
        entities.sort(key=lambda e: (e.start, -e.end, e.name))
    return entities


def _distinct(sources: Sources, lookups: bool) -> list[Found]:
    """Where several rules capture the same, one that names a list or a built-in value speaks for them."""
    kept: dict[tuple[str, int, int], Found] = {}
    # A list of the intent's own gives the value, rather than one that holds everywhere.
    for rule, capture in sorted(sources.found, key=lambda found: bool(found[0].only_for)):
        counts = (rule.mode == "lookup") == lookups and _holds(rule, sources.intent)
        if counts and (capture.listed or capture[:3] not in kept):
            kept[capture[:3]] = rule, capture
    return list(kept.values())


def _holds(rule: Rule, intent: str | None) -> bool:
    return (rule.intent or rule.only_for) in (None, intent)


def _entity(capture: Capture, sources: Sources) -> Entity:
    name, start, end, value, _ = capture
    words = sources.text[start:end]
    kinds = _built_in(capture) or sources.kinds.get(name, ())
    resolved = resolve(sources.text, start, end, sources.rules.language, sources.now, kinds)
    value = value or (words if sources.rules.exact else in_digits(words, resolved))
    return Entity(name, value, start, end, resolved=resolved)


def _with_whole_numbers(sources: Sources) -> Iterator[Entity]:
    """Where the tagger takes `12` or `500` of `12 500` for a count, the count is all of it, once.

    In `for 2 200 dollars`, it finds two entities and knows better.
    """
    text, tagged, last = sources.text, sources.tagged, None
    for place, guess in enumerate(tagged):
        if sources.kinds.get(guess.name, ())[:1] == ("number",):
            start, end = whole_number(text, guess.start, guess.end, sources.rules.language)
            whole = replace(guess, value=text[start:end], start=start, end=end)
            beside = tagged[max(place - 1, 0) : place + 2]
            if _inside(guess, whole) and all(e.name == guess.name for e in beside if _overlap(e, whole)):
                guess = whole
        if (words := (guess.name, guess.start, guess.end)) != last:
            yield guess
        last = words


def _settle(guess: Entity, sources: Sources) -> None:
    """Gives a tagged entity its `resolved`, and the value of a list entry at the same words."""
    words = guess.name, guess.start, guess.end
    found = sorted((f for f in sources.found if f[1][:3] == words), key=lambda found: not found[0].only_for)
    same = [capture for rule, capture in found if _holds(rule, sources.intent)]
    kinds = next(filter(None, map(_built_in, same)), sources.kinds.get(guess.name, ()))
    guess.resolved = resolve(sources.text, guess.start, guess.end, sources.rules.language, sources.now, kinds)
    if listed := next((capture.value for capture in same if capture.value), None):
        guess.value = listed
    # An album may be called "One".
    elif kinds and guess.value == sources.text[guess.start : guess.end]:
        guess.value = in_digits(guess.value, guess.resolved)


def _built_in(capture: Capture) -> tuple[str, ...]:
    return (capture.listed,) if capture.value is None and capture.listed in KINDS else ()


def _yields(guess: Entity, ruled: list[tuple[Rule, Entity]]) -> bool:
    """Does a rule take the tagger's entity's place? It then gets the role and group, which rules lack."""
    yields = False
    for rule, other in ruled:
        if other.name == guess.name and _overlap(other, guess):
            other.role, other.group = guess.role, guess.group
            yields = True
        elif other.name == guess.name:
            # In "pay $50 of my balance", the amount is not also "balance".
            yields |= other.resolved is not None and guess.resolved is None and is_bare(rule)
        elif _inside(guess, other) and _type(guess) == "number" and _type(other) in _MOMENTS:
            # The 5 of "tomorrow at 5" counts nothing.
            yields = True
        else:
            # A bare rule says what words are, such as a city, and leaves open what they are for.
            yields |= _overlap(other, guess) and not _inside(other, guess) and not is_bare(rule)
    return yields


def _type(entity: Entity) -> object:
    return entity.resolved and entity.resolved["type"]


def _nearby(spans: list[Span]) -> Callable[[Capture], list[Span]]:
    """Gives at least the spans that overlap a capture, so that a text full of numbers takes linear time."""
    if len(spans) < _BLOCK:
        return lambda _: spans

    def blocks(span: Entity | Capture) -> range:
        return range(span.start // _BLOCK, span.end // _BLOCK + 1)

    by_block: defaultdict[int, list[Span]] = defaultdict(list)
    for span in spans:
        for block in blocks(span):
            by_block[block].append(span)
    return lambda capture: [span for block in blocks(capture) for span in by_block[block]]


def _stands(capture: Capture, listed: list[Capture], entities: list[Entity], expect: Collection[str]) -> bool:
    for other in entities:
        claims = other.name == capture.name or (other.source == "model" and not _built_in(capture))
        if _inside(capture, other) or (claims and _overlap(capture, other)):
            return False
    # Only an expectation can choose between entities that share a list, as origin and destination do.
    shared = any(
        o[1:3] == capture[1:3] and o.name != capture.name and o.listed == capture.listed for o in listed
    )
    return not any(_inside(capture, other) for other in listed) and (not shared or capture.name in expect)


def _answer(name: str, sources: Sources, entities: list[Entity]) -> Capture | None:
    """The longest that is free. The tagger is overruled only by an answer that is the whole message."""
    for capture in sorted(sources.answers, key=lambda capture: capture.start - capture.end):
        if capture.name == name:
            whole = not any(map(str.isalnum, sources.text[: capture.start] + sources.text[capture.end :]))
            rivals = [
                e
                for e in entities
                if _overlap(e, capture) and (e.name in sources.expect or _inside(capture, e))
            ]
            if not rivals and (whole or name not in sources.learnt):
                return capture
    return None


def _overlap(first: Entity | Capture, second: Entity | Capture) -> bool:
    return first.start < second.end and second.start < first.end


def _inside(inner: Entity | Capture, outer: Entity | Capture) -> bool:
    return (
        outer.start <= inner.start
        and inner.end <= outer.end
        and inner.end - inner.start < outer.end - outer.start
    )
