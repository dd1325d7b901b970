"""A message's entities, once its intent is decided: gathers what each source finds, for the merge."""

from rulefuse.data.answer import Entity
from rulefuse.data.query import Query
from rulefuse.data.settings import ProjectSettings
from rulefuse.entities.answers import Answers
from rulefuse.entities.captures import captures, implied_lookups
from rulefuse.entities.merge import Sources, merge
from rulefuse.inference.model.features import Message, Prediction
from rulefuse.inference.model.tagger import Tagger
from rulefuse.inference.runtime.engine import Plan
from rulefuse.patterns import RuleSet, Scan
from rulefuse.values import local_time


class EntityFinder:
    def __init__(self, rules: RuleSet, tagger: Tagger | None, settings: ProjectSettings) -> None:
        self._rules, self._tagger, self._settings = rules, tagger, settings
        self._learnt = frozenset(tagger.schema.marked if tagger else ())
        self._kinds = tagger.schema.kinds if tagger else {}
        self._lookups = implied_lookups(rules, tagger.schema.marked if tagger else ())
        self._answers = Answers(rules, self._kinds)

    def plan(
        self, message: Message, scan: Scan, intent: str | None, prediction: Prediction | None, query: Query
    ) -> Plan[list[Entity]]:
        """`prediction` is the one that the decision took, if it needed any."""
        found, expect = captures(scan, self._lookups), query.expect or ()
        tagged: list[Entity] = []
        if self._tagger and message.tokens and self._tagger.is_needed(intent, found, expect):
            tagged = yield from self._tagger.plan(message, prediction, intent, found, expect)
        if not (found or tagged or expect):
            return []
        answers = []
        if expect:
            # Only where neither an intent nor a tagger says what the message is can it be anything at all.
            known = self._tagger.names if self._tagger else ()
            anything = [name for name in expect if intent is None and name not in known]
            answers = self._answers.find(scan, expect, anything)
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
