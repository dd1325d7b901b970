"""What is kept from the network: tests, and the labels that the head learns alone."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

from rulefuse.data.example import Example
from rulefuse.text import tokenize

# Up to this many labels, a refitted head is as accurate as a network that was trained on them.
_LEFT_TO_THE_HEAD = 500
_LEAST_EXAMPLES = 5


def words_of(text: str, language: str) -> tuple[str, ...]:
    return tuple(token.word for token in tokenize(text, language))


def without_tests(
    examples: Sequence[Example], messages: Sequence[str], language: str
) -> tuple[Sequence[Example], Sequence[str]]:
    """A test's words stay out even where they also stand as a message or as an ordinary example."""
    words = partial(words_of, language=language)
    tests = {words(example.text) for example in examples if example.test}
    if not tests:
        return examples, messages
    return [e for e in examples if words(e.text) not in tests], [m for m in messages if words(m) not in tests]


def for_the_network(examples: Sequence[Example], ruled: Collection[str]) -> list[Example]:
    """Leaves recent labelled traffic to the head, which learns it as well as the network would.

    Only labels that the network has not seen can set the refusal and the confidence, or measure the bot. So
    samples never reach it. Other labels do once they are old, or if an intent has nothing else. They go in
    from the oldest on, since picking them by intent would distort the mix of those that are left.
    """
    taught = {*ruled, None, *(example.intent for example in examples if example.origin == "written")}
    traffic = [example for example in examples if example.origin == "traffic"]
    seen: Counter[str | None] = Counter()
    needed = max(len(traffic) - _LEFT_TO_THE_HEAD, 0)
    for place, example in enumerate(traffic, 1):
        seen[example.intent] += 1
        if example.intent not in taught and seen[example.intent] <= _LEAST_EXAMPLES:
            needed = max(needed, place)
    chosen = [example for example in examples if example.origin == "written"] + traffic[:needed]
    return chosen if ruled or any(example.intent for example in chosen) else list(examples)
