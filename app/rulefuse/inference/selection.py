"""Clause selection: finds the request in a message, or finds that it makes none.

The model has read the message whole, and gives "don't lock it" and "is it locked?" the intent of "lock it".
That is put to use: what it makes of such a clause is ruled out, unless the intent's own examples are phrased
so. It is then asked about the other clauses. docs/benchmarks.md has what each part of this gains.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from rulefuse.clauses.profiles import IntentProfile, Profiles
from rulefuse.clauses.split import NEGATIONS, Clause, Clauses
from rulefuse.data.answer import Reason
from rulefuse.inference.model.features import MAX_WORDS
from rulefuse.inference.policy import CLEAR, Ask, Hypothesis, choose
from rulefuse.inference.runtime.engine import Plan
from rulefuse.patterns import Match, Scan

# From this many words, a request may be drowned by the rest of an unclear message.
_LONG = 12
# More words than this are no single request.
_LONGEST_PASSAGE = 24
# Each passage is one more chance of a wrong answer, so it needs a higher in-scope probability than a message.
_PASSAGE_IN_SCOPE = 0.7
# A statement beside a negation is often only its reason: "don't cancel, I love this hotel".
# A lone verb there is often only a cry: "stop, don't book it".
_STATEMENT_IN_SCOPE = 0.9
# Below this confidence a question is simply out of scope, as most are, and is not worth reading.
_FAINT = 0.1
# These bound the model's work on one message.
_MOST_PASSAGES, _MOST_RULED_OUT = 48, 8

Selected = tuple[Hypothesis, Sequence[Clause]]
"""A hypothesis, and the clauses that it is about. There are none if it is about the whole message."""


def may_hide_request(profiles: Profiles, text: str, words: Sequence[str], whole: Hypothesis) -> bool:
    """Is a message without a negating word worth splitting? Every answer of the model pays for this test."""
    profile, reader, unclear = profiles.of(whole.guess), profiles.reader, whole.intent is None
    if profile.refuses_inquiries and whole.confidence >= _FAINT and reader.may_inquire(text, words):
        return True
    if len(words) >= (_LONG if unclear else MAX_WORDS):
        return True
    return (unclear or profile.social) and reader.talk.occurs(words)


def reason_for(clause: Clause) -> Reason:
    return "negated" if clause.kind in NEGATIONS else "question"


def unasked_matches(
    clauses: Clauses, scan: Scan, matches: Mapping[Match, IntentProfile]
) -> dict[Match, Clause]:
    """The matches in a clause that is no request for their intent, unless they name one of its cues."""
    found = {
        match: clause
        for match, profile in matches.items()
        for clause in clauses.marked
        if clause.first < match.last
        and match.first < clause.last
        and not profile.takes(clauses, clause)
        and not any(scan.names(match, cue) for cue in clause.cues)
    }
    # A rule's match is its leftmost, and it may have another in a request.
    for request in clauses.of("request") if found else ():
        again = {m.index for m in scan.rules.scan(clauses.tokens[request.first : request.last]).matches}
        found = {match: clause for match, clause in found.items() if match.index not in again}
    return found


@dataclass
class Selection:
    """The model's reading of one message's clauses."""

    clauses: Clauses
    profiles: Profiles
    ask: Ask
    unasked: dict[str | None, Clause] = field(default_factory=dict)
    """The intents that are ruled out, and by which clause."""
    asked: dict[str, Clause] = field(default_factory=dict)
    """Those that a negation asks for: "I don't want your newsletter"."""

    def select(self, whole: Hypothesis) -> Plan[Selected]:
        clauses, profile = self.clauses, self.profiles.of(whole.guess)
        inquiries = set(profile.inquiries(clauses) if whole.confidence >= _FAINT else ())
        aside = [clause for clause in clauses.marked if clause.kind in NEGATIONS or clause in inquiries]
        yield from self.rule_out(aside, whole if len(aside) == len(clauses.marked) else None)
        against = None if whole.guess in self.asked else self.unasked.get(whole.guess)
        social = profile.social and whole.guess not in self.asked
        doubted = bool(against) or social or whole.intent is None

        meant = [c for c in clauses.marked if c.kind not in (*NEGATIONS, "courtesy")]
        left, rest = [clause for clause in meant if clause not in aside], None
        if doubted and 0 < sum(map(len, left)) < _LONGEST_PASSAGE and len(left) < len(clauses.marked):
            [rest] = yield from self.ask([", ".join(map(clauses.quote, left))])
            # "No thanks" is a no, but "thanks, bye" is left as it is.
            if self.is_request(rest, left, socially=bool(aside)):
                return rest, left

        # A clause with a negator pulls even a short message away: "I don't use it, cancel my plan".
        crowded = len(clauses.tokens) >= _LONG or clauses.has_negator()
        if (doubted and crowded) or len(clauses.tokens) >= MAX_WORDS:
            best = yield from self._best_passage(meant)
            if best:
                return best

        if social and self.unasked:
            against = next(iter(self.unasked.values()))  # "Hi, no taxi for me, thanks" is no thanks.
        # The guess of an excluded message is only the best of the intents that are left.
        if against and choose(whole, CLEAR) != "excluded":
            return replace(whole, refusal=reason_for(against)), ()
        if social and rest and rest.intent is None and any(c.asks and len(c) > 2 for c in left):
            return rest, left  # A greeting before a request that the bot cannot meet is no greeting.
        return whole, ()

    def rule_out(self, aside: Sequence[Clause], whole: Hypothesis | None = None) -> Plan[None]:
        """`whole` saves asking again where these clauses are all of the message. Of many, the last count."""
        aside = aside[-_MOST_RULED_OUT:]
        found = [whole] * len(aside) if whole else (yield from self.ask(list(map(self.clauses.quote, aside))))
        for clause, hypothesis in zip(aside, found, strict=True):
            if (intent := hypothesis.guess) is None:
                continue
            if not self.profiles.of(intent).takes(self.clauses, clause):
                self.unasked[intent] = clause
            elif clause.kind in NEGATIONS:
                self.asked[intent] = clause

    def is_request(self, found: Hypothesis, spans: Sequence[Clause], socially: bool = False) -> bool:
        """Do these clauses ask for their intent? Small talk counts only if `socially`."""
        if found.intent is None or found.source == "rule":
            return found.intent is not None
        profile = self.profiles.of(found.intent)
        asking = [span for span in spans if profile.takes(self.clauses, span)]
        if found.intent in self.unasked:
            # "Don't cancel, I like my plan" and "don't cancel, I want to keep it" only name its topic.
            traits = self.clauses.traits
            asking = [one for one in asking if ("undoing" in traits(one) if profile.undoing else one.asks)]
        if self.unasked and found.in_scope < _STATEMENT_IN_SCOPE:
            asking = [span for span in asking if span.asks and len(span) > 1]
        return bool(asking) and (socially or not profile.social)

    def most_promising(self, passages: Sequence[Clause]) -> list[Clause]:
        """As many as the model is asked about: the requests, and then from both ends inwards."""
        size = len(self.clauses.tokens)
        return sorted(passages, key=lambda p: (not p.asks, min(p.first, size - p.last)))[:_MOST_PASSAGES]

    def _best_passage(self, meant: Sequence[Clause]) -> Plan[Selected | None]:
        """Of the clauses, and of the sentences that they make up."""
        sentences: list[list[Clause]] = []
        for clause in meant:
            if not sentences or clause.joint == "sentence" or clause.first > sentences[-1][-1].last + 2:
                sentences.append([])
            sentences[-1].append(clause)
        parts = {
            Clause(run[0].first, run[-1].last, asks=any(clause.asks for clause in run)): run
            for run in (*sentences, *([clause] for clause in meant))
        }
        longest = min(_LONGEST_PASSAGE, len(self.clauses.tokens) - 1)
        passages = self.most_promising([passage for passage in parts if 1 < len(passage) <= longest])
        hypotheses = yield from self.ask(list(map(self.clauses.quote, passages)), sifting=True)
        found = [
            (hypothesis, [passage])
            for passage, hypothesis in zip(passages, hypotheses, strict=True)
            if hypothesis.in_scope >= _PASSAGE_IN_SCOPE and self.is_request(hypothesis, parts[passage])
        ]
        return max(found, key=lambda pair: pair[0].confidence, default=None)
