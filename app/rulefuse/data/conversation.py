"""Conversations to learn from or to replay.

A turn only refers to its text, which the project holds as an example or a message. So a turn follows that
example to another intent, and is gone when the text is.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

from rulefuse.data.example import Example


@dataclass(frozen=True, slots=True)
class Utterance:
    """A user's turn. A story's has no text. One that is `labelled` with None is out of scope."""

    text: str | None
    intent: str | None
    labelled: bool = True


Conversations = Mapping[str, Sequence[Utterance]]


def free_name(wanted: str, taken: Collection[str]) -> str:
    """`wanted`, or that with a number. A search from 2 would be slow where thousands share a name."""
    numbers = count(len(taken) + 1)
    return next(name for name in chain([wanted], (f"{wanted} ({n})" for n in numbers)) if name not in taken)


def current(
    conversations: Conversations, examples: Iterable[Example], messages: Iterable[str]
) -> dict[str, list[Utterance]]:
    """The conversations as these examples and messages leave them."""
    if not conversations:
        return {}
    intents, unlabelled = defaultdict(list), set(messages)
    for example in examples:
        intents[example.text].append(example.intent)
    found = defaultdict(list)
    for name, turns in conversations.items():
        for turn in turns:
            if turn.text is None:
                found[name].append(turn)
            elif (own := intents.get(turn.text)) and (turn.labelled or turn.text not in unlabelled):
                found[name].append(Utterance(turn.text, turn.intent if turn.intent in own else own[0]))
            elif turn.text in unlabelled:
                found[name].append(replace(turn, labelled=False))
    return dict(found)


def renamed(conversations: Conversations, names: Mapping[str, str]) -> dict[str, list[Utterance]]:
    return {
        name: [replace(turn, intent=names.get(turn.intent or "", turn.intent)) for turn in turns]
        for name, turns in conversations.items()
    }


def in_turns(examples: Sequence[Example], conversations: Conversations) -> list[Example]:
    """The examples that are no turn, and then each labelled turn as an example with its `conversation`."""
    by_pair = {(example.text, example.intent): example for example in examples} if conversations else {}
    turns = [
        replace(example, conversation=name)
        for name, turns in conversations.items()
        for turn in turns
        if turn.labelled and (example := by_pair.get((turn.text or "", turn.intent)))
    ]
    said = {(turn.text, turn.intent) for turn in turns}
    return [example for example in examples if (example.text, example.intent) not in said] + turns


def of_tests(examples: Sequence[Example], conversations: Conversations) -> dict[str, Sequence[Utterance]]:
    """Those whose turns are all tests. A common turn, such as "yes", may be a test in any conversation."""
    tests = {Utterance(example.text, example.intent) for example in examples if example.test}
    return {name: turns for name, turns in conversations.items() if tests.issuperset(turns)}
