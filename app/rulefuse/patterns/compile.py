"""From a rule file to a RuleSet: parse, NFA, classes of words, DFA, minimise."""

import re
from collections.abc import Mapping
from dataclasses import replace

from rulefuse.data.answer import ENTITY_MODES
from rulefuse.data.artifacts import Progress
from rulefuse.errors import BadBundle, InvalidInput
from rulefuse.patterns import bounds
from rulefuse.patterns.automata.alphabet import build_alphabet
from rulefuse.patterns.automata.dfa import determinise
from rulefuse.patterns.automata.minimise import minimise
from rulefuse.patterns.automata.nfa import ACCEPTING, Nfa, bits, build_nfa
from rulefuse.patterns.bounds import TooComplex, Work
from rulefuse.patterns.matching.automaton import Automaton, Compiled
from rulefuse.patterns.matching.envelope import is_outdated
from rulefuse.patterns.matching.prefilter import prefilter_of
from rulefuse.patterns.matching.ruleset import RuleSet
from rulefuse.patterns.matching.wordlist import WordList
from rulefuse.patterns.syntax.lex import lex
from rulefuse.patterns.syntax.rule import Mistake, PastedRegex, Problem, RuleError
from rulefuse.patterns.syntax.scope import AfterScope, Scope
from rulefuse.patterns.syntax.source import Line, Source
from rulefuse.patterns.syntax.tree import Anchor, Node, chain

_LIKE_A_REGEX = re.compile(r"\\|\(\?(?!<\w)|\[.+\]|\w\.[*+]|\.[*+][\w?(]|\w\(|\)[?*]?[\w(]|\w\?\w")
_MOST_CONVERSIONS = 20


def compile_rules(
    source: Source,
    lists: Mapping[str, WordList],
    language: str,
    previous: RuleSet | None = None,
    progress: Progress | None = None,
) -> RuleSet:
    """Raises RuleError with every problem. Rules that mean what they meant in `previous` are not rebuilt."""
    lines = source.outline.rules
    known = previous.by_pattern() if previous is not None and previous.language == language else {}
    of_intents = {line for line in source.outline.of_intents() if line.kind == "definition"}
    of_words = [line for line in source.outline.definitions if line not in of_intents]
    proven = {cache_key for _, cache_key in known if not cache_key.startswith("after ")}
    words, intents = (
        Scope(of_words, lists, language, proven),
        AfterScope(sorted(of_intents), (), language, ()),
    )
    problems = words.problems = intents.problems = [*words.problems, *intents.problems]
    problems += source.outline.problems
    compiled, work, excess, exhausted = [], 0, 0, False
    for done, line in enumerate(lines):
        if len(problems) >= bounds.PROBLEMS:
            break
        scope = intents if line.kind == "after" else words
        cache_key = scope.cache_key(line.pattern) if "@" in line.pattern or scope is intents else ""
        if (rule := known.get((line.pattern, cache_key))) is None:
            if progress:
                progress(done / len(lines), "compiling")
            # Once the file's work is spent, the rest is only parsed.
            if (tree := scope.parse(line)) is None or exhausted:
                continue
            try:
                rule = known[line.pattern, cache_key] = _compile(tree, cache_key, scope is intents)
            except Mistake as mistake:
                problems.append(Problem(line.number, line.column, mistake.message))
                excess += bounds.RULE_WORK // 2 * isinstance(mistake, TooComplex)
        if rule is not None:
            compiled.append(rule)
            work, excess = work + rule.work, excess + rule.excess_work
            if line.kind in ENTITY_MODES and not rule.has_captures:
                advice = f"This rule must capture something, as in {line.kind}: (?<city> @city)."
                problems.append(Problem(line.number, line.column, advice))
        if not exhausted and (work > bounds.FILE_WORK or excess >= bounds.FILE_EXCESS_WORK):
            exhausted = True
            if rule is not None or done + 1 < len(lines):
                problems.append(_too_much_work(line))
    if problems:
        raise RuleError(_offer_conversions(sorted(problems)[: bounds.PROBLEMS], source))
    return RuleSet(source.rules(), compiled, lists, language, source.text)


def load_rules(data: bytes, lists: Mapping[str, WordList], previous: RuleSet | None = None) -> RuleSet:
    """Stored rules, compiled again if an older tokenizer cut their words."""
    stored = RuleSet.from_bytes(data, lists, None if is_outdated(data) else previous)
    if not is_outdated(data) or not stored.rules:
        return stored
    if not stored.text:
        raise BadBundle("These stored rules are from an older tokenizer, and lack their source.")
    return compile_rules(Source(stored.text, tuple(r.id for r in stored.rules)), lists, stored.language)


def _compile(tree: Node, cache_key: str, after: bool) -> Compiled:
    """An `after:` rule must match up to the end. No message meets its prefilter, so no scan runs it."""
    nfa, work = build_nfa(chain([tree, Anchor(False)]) if after else tree), Work(300 + 5 * tree.size)
    if not after:
        _check(nfa)
    elif nfa.reach(nfa.start) & ACCEPTING:
        raise Mistake(
            "This line matches every history, as every part of it is optional. Require at least one turn, "
            "or write ^ alone for a conversation's start."
        )
    alphabet, masks = build_alphabet(nfa, work)
    dfa = minimise(determinise(nfa, masks, work), work)
    if not any(dfa.accepting):
        raise Mistake("No message can match this rule: it needs a word before its ^ or after its $.")
    return Compiled.of(
        Automaton(nfa, alphabet, dfa),
        cache_key=cache_key,
        states=len(dfa.entries),
        work=work.done,
        excess_work=work.done if work.done > 100_000 + 100 * tree.size else 0,
        has_captures=any(step.capture for step in nfa.steps),
        prefilter=[[]] if after else prefilter_of(tree, nfa),
        regexes=[[regex.exact, regex.coarse] for regex in alphabet.regexes],
        lists=sorted(nfa.positions_by_tag()),
    )


def _check(nfa: Nfa) -> None:
    if nfa.reach(nfa.start, True) & ACCEPTING:
        raise Mistake(
            "This rule matches the empty message, as every part of it is optional. Require at least one word."
        )
    for leaf in (nfa.leaves[position] for position in bits(nfa.reach(nfa.start))):
        if leaf.negated and (leaf.words or leaf.regexes or leaf.listed):
            raise Mistake(
                "A ! at the start of a rule stands for any other word, so it does not keep a word out of "
                "the message. Write a veto: rule for that, or start with ^ to test the first word."
            )
    if len(nfa.positions_by_tag()) > bounds.LISTS:
        raise Mistake(f"A rule may use {bounds.LISTS} word lists. Split it.")


def _too_much_work(line: Line) -> Problem:
    return Problem(
        line.number,
        line.column,
        "The rules up to here are too much work to compile together, so later ones were only read for "
        "syntax. Replace gaps of fixed length, such as .{12}, with .{0,12}, use fewer gaps in a rule, and "
        "move long definitions into word lists.",
    )


def _offer_conversions(problems: list[Problem], source: Source) -> list[Problem]:
    """A pasted character regex is one problem, with its translation, however many the parser sees in it."""
    lines = {line.number: line for line in [*source.outline.rules, *source.outline.definitions]}
    for of_intents in source.outline.of_intents():
        del lines[of_intents.number]
    offered: dict[int, Problem] = {}
    for problem in problems:
        line = lines.pop(problem.line, None)
        if line is None or len(line.pattern) > bounds.REGEX_CHARS or len(offered) == _MOST_CONVERSIONS:
            continue
        outside = line.pattern
        for piece in lex(line.pattern):
            if piece.kind in ("slashes", "quote"):
                outside = outside.replace(piece.text, " ")
        if _LIKE_A_REGEX.search(outside) and line.pattern.isprintable():
            offered[line.number] = _with_conversion(problem, line)
    return [*offered.values(), *(problem for problem in problems if problem.line not in offered)]


def _with_conversion(problem: Problem, line: Line) -> Problem:
    # The converter checks its output with this compiler.
    from rulefuse.patterns.convert import convert_regex

    message = f"{problem.message} This looks like a character regex"
    try:
        pattern = convert_regex(line.pattern)
    except InvalidInput as error:
        return replace(problem, message=f"{message}, but it cannot be converted: {error.message}")
    message += f". As a word pattern it is: {pattern}"
    return PastedRegex(problem.line, problem.column, message, pattern, line.column)
