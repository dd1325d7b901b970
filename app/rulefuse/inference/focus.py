"""A second look at a message that is more than its request: one with a negation, courtesies or a long story.

The network has read the message whole. It is now asked about the clauses that may hold the request.
"""

from collections.abc import Iterator, Mapping, Sequence

from rulefuse.inference.model.features import MAX_WORDS, Message
from rulefuse.inference.negated import RuledOut, rule_out
from rulefuse.inference.opinion import Ask, Opinion
from rulefuse.inference.phrasing import Phrasing
from rulefuse.inference.runtime.engine import Plan
from rulefuse.text.clauses import Clause, Wording
from rulefuse.text.negation import separate

# From this many words, a request may be drowned by the rest: if refused, and even if answered.
_LONG_REFUSED, _LONG = 12, 24
# Each passage is one more chance of a wrong answer, so it must be more familiar than a whole message.
_ASKING_FAMILIARITY, _TELLING_FAMILIARITY = 0.7, 0.9
# A passage that is phrased as a request outranks a statement by this much.
_ASKING_LEAD = 0.25
# To change the intent that the whole message suggests, a passage must be this much stronger.
_LEAD = 0.5
_SHORTEST_PASSAGE = 2
_WINDOW = 12
# An encoder counts pieces, which may be twice as many as the words.
_SURELY_READ = MAX_WORDS // 2
# Bounds the model's work on one message.
MOST_PASSAGES = 48


def needs_focus(phrasing: Phrasing, message: Message, whole: Opinion) -> bool:
    """The test that every message pays for."""
    tokens = message.tokens
    if len(tokens) >= (_LONG_REFUSED if whole.reason else _LONG):
        return True
    words = [token.word for token in tokens]
    if not phrasing.typed_cues.isdisjoint(words):
        return True
    distracted = whole.reason is not None or whole.guess in phrasing.social
    return distracted and len(words) > 2 and not phrasing.talk_starts.isdisjoint(words)


def focus(phrasing: Phrasing, message: Message, whole: Opinion, ask: Ask, heed: bool) -> Plan[Opinion]:
    """Negations count only if `heed`."""
    wording = phrasing.read(message)
    clauses = wording.clauses()
    negations, rest = separate(wording, clauses) if heed else ([], clauses)
    # "No" is an answer; other small talk is only wrapping.
    meant = [clause for clause in rest if phrasing.small_talk(wording, clause) in (None, "no")]
    alone = whole if len(negations) == 1 and not rest else None
    ruled_out = yield from rule_out(phrasing, wording, negations, ask, alone)
    negated = whole.guess in ruled_out.strengths and whole.guess not in ruled_out.covered
    social = whole.guess in phrasing.social and whole.guess not in ruled_out.covered
    found = None
    size = sum(map(len, meant))
    if (negated or social or whole.reason) and 0 < size < _LONG and (negations or len(meant) < len(rest)):
        [found] = yield from ask([", ".join(map(wording.quote, meant))])
        words = " ".join(wording.line(clause.first, clause.last) for clause in meant)
        # What is left beside a negation is often only its reason: "don't cancel, I love this hotel".
        clear = (
            not negations or found.familiarity >= _TELLING_FAMILIARITY or _any_asks(phrasing, wording, meant)
        )
        fitting = negations or found.intent not in phrasing.social
        if clear and fitting and ruled_out.allows(found, wording, words):
            return found
    # A clause with a negator pulls even a short message away: "I don't use it, cancel my plan".
    pulled = whole.reason and not phrasing.cues.isdisjoint(token.word for token in wording.tokens)
    if pulled or len(message.tokens) >= (_LONG_REFUSED if negated or whole.reason else _LONG):
        standing = None if negated or social or whole.reason else whole
        best = yield from _best_passage(phrasing, wording, meant, ruled_out, standing, ask)
        if best and (negated or social or _outweighs(best, whole)):
            return best
    if negated or (social and ruled_out.strengths):
        # The guess of an excluded message is only the best of the intents that are left.
        return whole if whole.reason == "excluded" else whole._replace(source="fallback", reason="negated")
    if social and found and found.reason and size > 2 and any(_opens(wording, clause) for clause in meant):
        return found  # A greeting before a request that the bot cannot meet is no greeting.
    return whole


def most_promising(asking: Mapping[Clause, bool], size: int) -> list[Clause]:
    """As many passages as the model is asked about: the requests, and then from both ends inwards."""
    return sorted(asking, key=lambda p: (not asking[p], min(p.first, size - p.last)))[:MOST_PASSAGES]


def _outweighs(passage: Opinion, whole: Opinion) -> bool:
    """Where all of a message is about the project's subject, the whole is the better judge of its intent."""
    return passage.guess == whole.guess or passage.strength >= whole.strength + _LEAD


def _any_asks(phrasing: Phrasing, wording: Wording, clauses: Sequence[Clause]) -> bool:
    return any(phrasing.asks(wording, clause) for clause in clauses)


def _opens(wording: Wording, clause: Clause) -> bool:
    return bool(wording.grammar and wording.grammar.opener.match(wording.line(clause.first, clause.last)))


def _best_passage(
    phrasing: Phrasing,
    wording: Wording,
    clauses: Sequence[Clause],
    ruled_out: RuledOut,
    standing: Opinion | None,
    ask: Ask,
) -> Plan[Opinion | None]:
    """`standing` is the whole message's answer, which stays if a passage bears it out."""
    size = len(wording.tokens)
    asking = {
        passage: _any_asks(phrasing, wording, parts)
        for passage, parts in _passages(clauses)
        if _SHORTEST_PASSAGE <= len(passage) < size
    }
    passages = most_promising(asking, size)
    if standing and size <= MAX_WORDS:
        passages = [passage for passage in passages if asking[passage]]
    opinions = yield from ask(list(map(wording.quote, passages)))
    found = [
        (opinion.strength + _ASKING_LEAD * asking[passage], passage.first, opinion)
        for passage, opinion in zip(passages, opinions, strict=True)
        if opinion.familiarity >= (_ASKING_FAMILIARITY if asking[passage] else _TELLING_FAMILIARITY)
        and opinion.intent not in phrasing.social
        and ruled_out.allows(opinion, wording, wording.line(passage.first, passage.last))
    ]
    if not found or (standing and any(opinion.guess == standing.intent for opinion in opinions)):
        return None
    _, first, best = max(found, key=lambda entry: entry[:2])
    if first > _SURELY_READ:
        best = best._replace(start=wording.tokens[first].start)
    return best


def _passages(clauses: Sequence[Clause]) -> Iterator[tuple[Clause, Sequence[Clause]]]:
    """Sentences, clauses, and windows on a clause that runs on, each with the clauses that it is made of."""
    sentences: list[list[Clause]] = []
    for clause in clauses:
        if not sentences or clause.joint == "sentence" or clause.first > sentences[-1][-1].last + 2:
            sentences.append([])
        sentences[-1].append(clause)
    for sentence in sentences:
        if sentence[-1].last - sentence[0].first <= _LONG:
            yield Clause(sentence[0].first, sentence[-1].last), sentence
    for clause in clauses:
        if len(clause) <= _LONG:
            yield Clause(clause.first, clause.last), [clause]
            continue
        for first in (*range(clause.first, clause.last - _WINDOW, _WINDOW // 2), clause.last - _WINDOW // 2):
            window = Clause(first, min(first + _WINDOW, clause.last))
            yield window, [window]
