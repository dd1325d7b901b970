"""Rasa's stories as conversations: the users' intents, without the bot's actions."""

from dataclasses import dataclass

from rulefuse import limits
from rulefuse.data.conversation import Utterance, free_name
from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, shown

# A story gives a conversation for each alternative of its longest `or:`, up to so many.
_MOST_VARIANTS = 10
_MOST_CHECKPOINTS = 20


@dataclass(frozen=True)
class _Story:
    """Each turn has its alternatives. `start` and `end` are checkpoints."""

    node: Node
    turns: list[list[str]]
    start: str
    end: str


def read(draft: Draft, section: Node) -> None:
    stories = [_story(draft, node) for node in section if isinstance(node.value, dict)]
    leading = {story.end: story for story in reversed(stories) if story.end}
    for story in stories:
        # One that starts at a checkpoint goes on from the first story that leads there.
        turns, earlier, passed = story.turns, story, set[str]()
        while earlier.start in leading and earlier.start not in passed and len(passed) < _MOST_CHECKPOINTS:
            passed.add(earlier.start)
            earlier = leading[earlier.start]
            turns = [*earlier.turns[-limits.HISTORY_TURNS :], *turns]
        title = shown(" ".join(story.node["story"].text.split()), 100) or "story"
        for variant in range(min(max(map(len, story.turns), default=0), _MOST_VARIANTS)):
            name = free_name(title, draft.conversations)
            for options in turns:
                draft.turn(story.node.place, name, Utterance(None, options[variant % len(options)]))


def _story(draft: Draft, node: Node) -> _Story:
    steps = [step for step in node["steps"] if isinstance(step.value, dict)]
    turns = []
    for step in steps:
        options = list(step["or"]) or [step]
        named = [option["intent"] for option in options if "intent" in option]
        if intents := [name.text for name in named if draft.named(name.place, "intent", name.text)]:
            turns.append(intents)
        elif "user" in step:
            draft.skip_once(step.place, "A story's turn without an intent is left out, here and below.")
    start = steps[0]["checkpoint"].text if steps else ""
    return _Story(node, turns, start, steps[-1]["checkpoint"].text if len(steps) > 1 else "")
