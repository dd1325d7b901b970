"""Character regexes to word-level patterns: read, classify each character, regroup as words, write.

On a message of plain words and single spaces, the pattern matches where `re.search` would, ignoring case.
"""

from rulefuse.errors import InvalidInput
from rulefuse.patterns import RuleError, Source, compile_rules
from rulefuse.patterns.convert.characters import classify
from rulefuse.patterns.convert.meaning import check_case, check_punctuation
from rulefuse.patterns.convert.narrow import shorten_to_fit
from rulefuse.patterns.convert.read import read
from rulefuse.patterns.convert.tree import ANY_WORD, Node, Sign, is_optional, seq
from rulefuse.patterns.convert.words import to_words
from rulefuse.patterns.convert.write import write

MAX_REGEX_CHARS = 10_000


def convert_regex(regex: str, whole_words: bool = False) -> str:
    r"""A pattern that compiles, or InvalidInput that says why there is none.

    `flight` matches inside "preflights", as it does for `re.search`. With `whole_words`, the regex is read
    as if it had \b at both ends, which suits entities.
    """
    if len(regex) > MAX_REGEX_CHARS:
        raise InvalidInput(
            f"This regex has {len(regex):,} characters, and the limit is {MAX_REGEX_CHARS:,}. "
            "Put long lists of names in a word list."
        )
    try:
        pattern = write(_as_words(regex, whole_words))
    except RecursionError:
        raise InvalidInput("This regex is nested too deeply. Split it into several rules.") from None
    try:
        compile_rules(Source().add("converted", pattern, "decide")[0], {}, "en")
    except RuleError as error:
        problem = error.problems[0].message
        advice = r" Marking word edges with \b makes the pattern simpler." if ".*/" in pattern else ""
        raise InvalidInput(f"As words, this regex does not compile. {problem}{advice}") from None
    return pattern


def _as_words(regex: str, whole_words: bool) -> Node:
    tree, ignores_case = read(regex)
    if not ignores_case:
        check_case(tree)
    words = to_words(classify(tree, whole_words), whole_words)
    if words is None:
        raise InvalidInput(
            "This regex matches no message of words and single spaces. "
            r"Look for a doubled space, or a \b, ^, $ or named group in the middle of a word."
        )
    check_punctuation(words)
    short = shorten_to_fit(words)
    if is_optional(short) or short in (ANY_WORD, seq(Sign.START, ANY_WORD), seq(ANY_WORD, Sign.END)):
        raise InvalidInput("This regex matches every message, so it cannot tell one intent from another.")
    return short
