"""A message's entities, once its intent is decided: gathers what each source finds, for the merge."""

from collections.abc import Collection

from rulefuse.data.answer import Entity
from rulefuse.data.query import Query
from rulefuse.data.settings import ProjectSettings
from rulefuse.entities.answers import Answers
from rulefuse.entities.captures import Found, captures, implied_lookups, is_bare
from rulefuse.entities.cues import cues_of
from rulefuse.entities.merge import Sources, merge
from rulefuse.inference.model.features import Message, Prediction
from rulefuse.inference.model.tagger import Tagger
from rulefuse.inference.runtime.engine import Plan
from rulefuse.patterns import RuleSet, Scan
from rulefuse.patterns.matching.ruleset import Capture
from rulefuse.text import Token
from rulefuse.values import local_time


class EntityFinder:
    def __init__(self, rules: RuleSet, tagger: Tagger | None, settings: ProjectSettings) -> None:
        self._rules, self._tagger, self._settings = rules, tagger, settings
        self._learnt = frozenset(tagger.schema.marked if tagger else ())
        self._kinds = tagger.schema.kinds if tagger else {}
        self._lookups = implied_lookups(rules, tagger.schema.marked if tagger else ())
        self._negatable = frozenset(tagger.schema.negatable if tagger else ())
        self._closed = set(tagger.schema.closed) - set(tagger.schema.proper) if tagger else set()
        self._cues = cues_of(rules.language)
        self._answers = Answers(rules, self._kinds)

    def plan(
        self, message: Message, scan: Scan, intent: str | None, prediction: Prediction | None, query: Query
    ) -> Plan[list[Entity]]:
        """`prediction` is the one that the decision took, if it needed any."""
        found, expect = captures(scan, self._lookups), query.expect or ()
        tagged: list[Entity] = []
        if self._tagger and message.tokens and self._tagger.is_needed(intent, found, expect):
            tagged = yield from self._tagger.plan(message, prediction, intent, found, expect)
            if expect and not found and (size := self._cues.before_courtesy(message.tokens)):
                bare = Message(message.text[: message.tokens[size - 1].end], message.tokens[:size])
                # Few examples end as a reply does, so the tagger may know "dave" and not "dave please".
                if all(e.end > len(bare.text) for e in tagged):
                    again = yield from self._tagger.plan(bare, None, intent, found, expect)
                    tagged = [e for e in again if e.name in expect] or tagged
        tagged = [e for e in tagged if self._is_meant(message, e, expect)]
        if intent is None:
            starts = {e.start for e in tagged}
            tagged = [e for e in tagged if e.name in expect or not self._describes(message, e, starts)]
        if not (found or tagged or expect):
            return []
        answers = []
        if expect:
            # Only where neither an intent nor a tagger says what the message is can it be anything at all.
            known = self._tagger.names if self._tagger else ()
            anything = [name for name in expect if intent is None and name not in known]
            answers = [
                c for c in self._answers.find(scan, expect, anything) if self._is_meant(message, c, expect)
            ]
            found = self._meant(message, found, expect)
        now = local_time(query.now, self._settings.timezone)
        return merge(
            Sources(
                message.text,
                intent,
                self._rules,
                now,
                found,
                tagged,
                self._learnt,
                self._kinds,
                expect,
                answers,
            )
        )

    def _meant(self, message: Message, found: list[Found], expect: Collection[str]) -> list[Found]:
        """A rule with words around its capture says for itself what those may be.

        Words that are not the expected origin do not become a destination by sharing its list.
        """
        asked = (c for rule, c in found if c.name in expect and is_bare(rule))
        unmeant = {(c.start, c.end) for c in asked if not self._is_meant(message, c, expect)}
        return [
            (rule, c)
            for rule, c in found
            if (c.start, c.end) not in unmeant
            or not (rule.mode == "lookup" or (c.name in expect and is_bare(rule)))
        ]

    def _describes(self, message: Message, entity: Entity, starts: Collection[int]) -> bool:
        """In a message on some other topic, "High CPU usage", a closed set's word has its everyday sense."""
        word = entity.name in self._closed and self._cues.next_word(message.text, message.tokens, entity.end)
        return isinstance(word, Token) and word.start not in starts and word.word not in entity.name.lower()

    def _is_meant(self, message: Message, found: Entity | Capture, expect: Collection[str]) -> bool:
        """A negated value is not, unless examples annotate such, as a topping to leave out."""
        text, tokens, name, cues = message.text, message.tokens, found.name, self._cues
        if name in expect and cues.is_pronoun(text, tokens, found.start, found.end):
            return False
        checked = name in self._negatable or (name in expect and name not in self._learnt)
        return not (checked and cues.is_negated(text, tokens, found.start))
