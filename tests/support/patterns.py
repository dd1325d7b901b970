"""Compiles small rule files, and writes patterns together with the character regex that means the same.

In that regex each word is one letter.
"""

from typing import NamedTuple

from rulefuse.data.example import Entry
from rulefuse.entities.merge import captured
from rulefuse.patterns import RuleError, Source, WordList, compile_rules
from rulefuse.text import tokenize


def word_list(*entries, language="en"):
    return WordList.build([Entry(e) if isinstance(e, str) else e for e in entries], language)


def compiled(text, language="en", **lists):
    built = {name: word_list(*entries, language=language) for name, entries in lists.items()}
    return compile_rules(Source().replace(text), built, language)


def one_rule(pattern, language="en", **lists):
    return compiled(f"[x]\n{pattern}", language, **lists)


def scan(rules, text):
    return rules.scan(tokenize(text, rules.language), text)


def intents(rules, text):
    return [match.rule.intent for match in scan(rules, text).matches]


def entities(rules, text, intent="x"):
    return [(e.name, e.value, e.start, e.end) for e in captured(text, scan(rules, text), intent)]


def problems(text, **lists):
    try:
        compiled(text, **lists)
    except RuleError as error:
        return error.problems
    return ()


class Twin(NamedTuple):
    pattern: str
    regex: str
    phrase: int = 0
    """Its length, if it is plain words."""
    nullable: bool = False


LEAVES = [Twin("a", "a", 1), Twin("b", "b", 1), Twin(".", "."), Twin("!a", "[^a]")]
REPEATS = ["?", "*", "+", "{2}", "{0,2}", "{1,3}", "{2,}"]


def then(x, y):
    phrase = 2 if x.phrase == y.phrase == 1 else 0
    return Twin(f"({x.pattern} {y.pattern})", x.regex + y.regex, phrase, x.nullable and y.nullable)


def either(x, y):
    first, second = (y, x) if 0 < x.phrase < y.phrase else (x, y)
    regex = f"(?:{first.regex}|{second.regex})"
    return Twin(
        f"({x.pattern} | {y.pattern})", regex, int(x.phrase == y.phrase == 1), x.nullable or y.nullable
    )


def repeated(x, count):
    nullable = x.nullable or count in ("?", "*", "{0,2}")
    return Twin(f"({x.pattern}){count}", f"(?:{x.regex}){count}", 0, nullable)


def anchored(x, start, end):
    pattern, regex = f"{'^ ' * start}{x.pattern}{' $' * end}", f"{'^' * start}{x.regex}{'$' * end}"
    return Twin(f"({pattern})", regex, 0 if start or end else x.phrase, x.nullable)


def every_twin(size):
    if size == 1:
        return LEAVES
    twins = [repeated(x, count) for x in every_twin(size - 1) for count in REPEATS]
    for left in range(1, size - 1):
        pairs = [(x, y) for x in every_twin(left) for y in every_twin(size - 1 - left)]
        twins += [join(x, y) for x, y in pairs for join in (then, either)]
    return twins


def random_twin(rng, depth, leaves=LEAVES, names=None):
    """Takes capture names from `names`. Regex engines disagree on repeats of nothing, so it has none."""
    draw = rng.random()
    if depth == 0 or draw < 0.1:
        return rng.choice(leaves)
    if draw < 0.3:
        x = random_twin(rng, depth - 1, leaves)
        return x if x.nullable else repeated(x, rng.choice(REPEATS))
    x = random_twin(rng, depth - 1, leaves, names)
    if draw < 0.45 and names:
        name = names.pop()
        return Twin(f"(?<{name}> {x.pattern})", f"(?P<{name}>{x.regex})", 0, x.nullable)
    if draw > 0.96:
        return anchored(x, rng.random() < 0.5, rng.random() < 0.5)
    return (then if draw < 0.8 else either)(x, random_twin(rng, depth - 1, leaves, names))


def valid_twins(twins, **lists):
    """Those that compile, and one rule set of them all, each as an intent of its own."""
    twins = list(dict.fromkeys(twins))

    def text():
        return "".join(f"[{number}]\n{twin.pattern}\n" for number, twin in enumerate(twins))

    while True:
        try:
            return twins, compiled(text(), **lists)
        except RuleError as error:
            expected = ("matches the empty message", "A ! at the start", "No message can match")
            assert all(any(kind in p.message for kind in expected) for p in error.problems), error.problems
            refused = {problem.line // 2 - 1 for problem in error.problems}
            twins = [twin for number, twin in enumerate(twins) if number not in refused]
