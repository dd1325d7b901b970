"""Writes the `after:` lines of another tool's follow-up intents."""

from collections.abc import Callable, Iterable

from rulefuse import limits
from rulefuse.formats.draft import Draft, FollowUp
from rulefuse.formats.vendors.rulebook import Rulebook
from rulefuse.patterns import intent_word

Intents = frozenset[str | None]

# A longer list of intents becomes a definition, since many lines tend to share it.
_INLINE = 4


def add_follow_ups(draft: Draft, book: Rulebook) -> None:
    defined: dict[Intents, str] = {}

    def any_of(intents: Intents) -> str:
        if len(intents) <= _INLINE:
            return f"({_listed(intents)})" if len(intents) > 1 else _listed(intents)
        if intents not in defined:
            defined[intents] = book.define("intents", _listed(intents), "the follow-ups")
        return f"@{defined[intents]}"

    for follow_up in draft.follow_ups:
        book.add_rule(follow_up.place, follow_up.intent, _pattern(follow_up, any_of), "after")


def _pattern(follow_up: FollowUp, any_of: Callable[[Intents], str]) -> str:
    def turn(but: Intents) -> str:
        # An intent that starts the pattern again may as well end it. Left in, it lets lines share a list.
        but = but if len(but) > _INLINE else but - follow_up.starts
        return f"!{any_of(but)}" if but else "."

    more = None if follow_up.turns is None or follow_up.turns >= limits.HISTORY_TURNS else follow_up.turns - 1
    unrivalled = turn(follow_up.ends | follow_up.rivals)
    last = min(follow_up.rival_turns, limits.HISTORY_TURNS)
    if not follow_up.rivals or last == limits.HISTORY_TURNS or (more is not None and more <= last):
        gap = _up_to(unrivalled, more)
    else:
        earlier = _up_to(turn(follow_up.ends), None if more is None else more - last)
        gap = f"({_up_to(unrivalled, last)} | {earlier} {unrivalled}{{{last}}})"
    return " ".join(filter(None, (any_of(follow_up.starts), gap, "null*" * follow_up.retries)))


def _up_to(turn: str, times: int | None) -> str:
    return f"{turn}*" if times is None else f"{turn}{{0,{times}}}" if times > 1 else f"{turn}?" * times


def _listed(intents: Iterable[str | None]) -> str:
    return " | ".join(sorted(map(intent_word, intents)))
