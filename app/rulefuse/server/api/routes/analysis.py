"""Looking at rules without saving them: check, inspect, convert."""

import time
from typing import Annotated, Self

from fastapi import Query
from pydantic import BaseModel, Field

from rulefuse.data.validation import MessageText
from rulefuse.errors import InvalidInput, NotFound
from rulefuse.patterns import Problem, Rule, RuleError, RuleSet, Source, compile_rules
from rulefuse.patterns.analysis import Analysis, Covered, Graph, analyse, graph, samples, unknown_intents
from rulefuse.patterns.convert import convert_regex
from rulefuse.patterns.syntax.after import intent_word, written_history
from rulefuse.patterns.syntax.rule import PastedRegex
from rulefuse.quality.effect import Effect, effect
from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import Body, Id, ProjectName, example
from rulefuse.server.api.routes.rules import RULE_FILE, RuleText
from rulefuse.server.api.service import Server, Service
from rulefuse.server.store import examples, revisions
from rulefuse.text.tokenizer import tokenize

router = guarded("author", "rules")

COMPILE_SECONDS = 60
SAMPLES = 6


class Overlap(BaseModel):
    rules: list[int]
    lines: list[int]
    intents: list[str | None]
    example: str


class Cover(BaseModel):
    """Rule `by` matches every message that `rule` does."""

    rule: int
    line: int
    by: int
    by_line: int

    @classmethod
    def of(cls, covered: Covered) -> Self:
        return cls(rule=covered.rule.id, line=covered.rule.line, by=covered.by.id, by_line=covered.by.line)


class Check(BaseModel):
    """Rules have the ids that saving the file would give them."""

    errors: list[PastedRegex | Problem] = []
    rules: int = 0
    overlaps: list[Overlap] = []
    redundant: list[Cover] = []
    vetoed: list[Cover] = []
    unknown: list[Problem] = Field([], description="Names in `after:` lines that are no intent.")
    complete: bool = Field(
        True, description="False if the analysis ran out of time; what it reports is true."
    )
    effect: Effect | None = None

    @classmethod
    def of(cls, rules: RuleSet, found: Analysis) -> Self:
        overlaps = [
            Overlap(
                rules=[rule.id for rule in overlap.rules],
                lines=[rule.line for rule in overlap.rules],
                intents=[rule.intent for rule in overlap.rules],
                example=overlap.example,
            )
            for overlap in found.overlaps
        ]
        redundant, vetoed = ([Cover.of(c) for c in covers] for covers in (found.redundant, found.vetoed))
        return cls(
            rules=len(rules.rules),
            overlaps=overlaps,
            redundant=redundant,
            vetoed=vetoed,
            complete=found.complete,
        )


class InspectBody(Body):
    model_config = example({"rules": "[greet]\n^ (hello | hi) (there)?\n", "line": 2, "message": "hi there"})

    rules: str | None = Field(None, description="A rule file; by default the live one.")
    line: Id = Field(description="The line of the rule.")
    message: MessageText | None = Field(None, description="For an `after:` line, the intents so far.")


class Inspection(BaseModel):
    rule: Rule
    samples: list[str]
    automaton: Graph
    words: list[str] = Field(description="The message's words: word i leads from path[i] to path[i + 1].")


class RegexBody(Body):
    model_config = example({"regex": r"\b(show|list)( \w+){0,3} flights?\b"})

    regex: str


class Converted(BaseModel):
    pattern: str


@router.post(f"{PROJECT}/rules/check", openapi_extra=RULE_FILE)
async def check_rules(
    project: ProjectName,
    text: RuleText,
    service: Server,
    with_effect: Annotated[
        bool, Query(alias="effect", description="Also try the file on the examples.")
    ] = True,
) -> Check:
    """A rule file's errors, what its rules do to each other, and what saving it would change."""
    try:
        rules = await _compile_draft(service, project, text)
    except RuleError as error:
        return Check(errors=list(error.problems))
    check = Check.of(rules, analyse(rules))
    check.unknown = unknown_intents(Source(text), await service.read(project, examples.taught))
    if with_effect:
        live = (await service.replica.current(project)).classifier
        check.effect = effect(live, live.with_rules(rules), await service.read(project, examples.unannotated))
    return check


@router.post(f"{PROJECT}/rules/inspect")
async def inspect_rule(project: ProjectName, body: InspectBody, service: Server) -> Inspection:
    """Sentences that one rule matches, and its minimal DFA with a message's path through it."""
    rules = await _compile_draft(service, project, body.rules)
    index = next((i for i, rule in enumerate(rules.rules) if rule.line == body.line), None)
    if index is None:
        raise NotFound(f"There is no rule on line {body.line}.")
    after, tokens = rules.rules[index].mode == "after", None
    if body.message:
        tokens = written_history(body.message) if after else tokenize(body.message, rules.language)
    sentences, drawn = samples(rules, index, SAMPLES), graph(rules, index, tokens, body.message)
    words = [intent_word(token.word) if after else token.word for token in tokens or ()]
    return Inspection(rule=rules.rules[index], samples=sentences, automaton=drawn, words=words)


@router.post("/rules/convert")
async def convert(body: RegexBody) -> Converted:
    """Turns an ordinary character regex into a word-level pattern, or says why it cannot."""
    return Converted(pattern=convert_regex(body.regex))


async def _compile_draft(service: Service, project: str, text: str | None) -> RuleSet:
    compiled = await service.replica.compiled(project)
    live = compiled.rules
    if text is None:
        return live
    source = await service.read(project, lambda s, row: revisions.source(s, row, compiled.number))
    deadline = time.monotonic() + COMPILE_SECONDS

    def in_time(*_: object) -> None:
        if time.monotonic() > deadline:
            raise InvalidInput(
                f"The file takes over {COMPILE_SECONDS} s to compile. Use `rulefuse check` on it."
            )

    return compile_rules(source.replace(text), live.lists, live.language, live, in_time)
