"""Keeps one conversation's history, which neither a `Bot` nor a server does."""

from collections.abc import Iterable
from typing import Any, Protocol

from rulefuse import limits
from rulefuse.data.answer import Answer
from rulefuse.data.query import Query, Turn
from rulefuse.data.validation import validated


class _Classifies(Protocol):
    def classify(self, text: str, **options: Any) -> Answer: ...


class Conversation:
    """One user's turns with a `Bot` or a `Client`. The options go with every message."""

    def __init__(self, bot: _Classifies, history: Iterable[Any] = (), **options: Any) -> None:
        self._bot, self._options = bot, options
        self._turns: list[Turn] = []
        self._extend(list(history) if not isinstance(history, str) else history)

    @property
    def history(self) -> list[dict[str, str | None]]:
        """As JSON, oldest first: to store, and to start another `Conversation` from."""
        return [{"text": turn.text, "intent": turn.intent} for turn in self._turns]

    def classify(self, text: str, **options: Any) -> Answer:
        """Answers the next message, and adds it to the history."""
        answer = self._bot.classify(text, history=self._turns, **self._options | options)
        self.add(answer.intent, answer.text)
        return answer

    def add(self, intent: str | None, text: str | None = None) -> None:
        """A turn that was not classified, such as a press of a button."""
        self._extend([{"text": text, "intent": intent}])

    def _extend(self, turns: list[Any] | str) -> None:
        checked = validated(Query, {"history": turns[-limits.HISTORY_TURNS :]}).history or []
        self._turns = [*self._turns, *checked][-limits.HISTORY_TURNS :]
