"""An intent's response: the plain text that an answer with that intent carries."""

from collections.abc import Mapping


def renamed(responses: Mapping[str, str], names: Mapping[str, str]) -> dict[str, str]:
    """An intent that another is merged into keeps its own response, if it has one."""
    moved = {names[intent]: text for intent, text in responses.items() if intent in names}
    return moved | {intent: text for intent, text in responses.items() if intent not in names}
