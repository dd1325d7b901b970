"""Turns the last tokens of a sequence into the fixed row of ids that a network reads.

0 pads on the left, and the known tokens are 1 to V. A token that training never saw is V + 1 + the position
at which it first stands in the row. So two ids are equal exactly when their tokens are, known or not.
"""

from collections.abc import Sequence

PAD = 0


class Window:
    def __init__(self, vocabulary: Sequence[str], context: int) -> None:
        """A token that the vocabulary has twice, as after a merge of intents, gets its last place."""
        self._known = len(vocabulary)
        self.ids = {token: place for place, token in enumerate(vocabulary, 1)}
        self.context = context

    def encode(self, tokens: Sequence[str]) -> list[int]:
        last = list(tokens[-self.context :])
        padding = self.context - len(last)
        unseen = self._known + 1 + padding
        return [PAD] * padding + [self.ids.get(token) or unseen + last.index(token) for token in last]
