"""A Dialogflow CX agent's routes as follow-ups, and their texts as responses.

An intent can match only on a page that has a route for it, or anywhere in a flow whose start page has. So it
follows the intents that lead there, until one leads away. Conditions are taken to hold or not, whichever
keeps the intent in the running.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, FollowUp, shown, within
from rulefuse.formats.vendors.dialogflow_contexts import joined, speaks

_FLOW = re.compile(r"((?:.*/)?flows/[^/]+)/(?:(pages|transitionRouteGroups)/)?([^/]+)\.json")
_SHARED_GROUP = re.compile(r"(?:.*/)?agentTransitionRouteGroups/([^/]+)\.json")
_START, _CURRENT, _PREVIOUS = "Start Page", "Current Page", "Previous Page"
# Each page's past is searched for, which is quadratic at worst. The largest agents have a few thousand.
_MOST_PAGES = 5_000


class Key(NamedTuple):
    flow: str
    page: str


@dataclass(frozen=True)
class Route:
    """Without an `intent`, a condition or an event takes it."""

    intent: str
    conditional: bool
    target: Key | None
    calls_flow: bool
    fulfilment: Node


@dataclass
class Page:
    node: Node
    routes: list[Route] = field(default_factory=list)


def read(draft: Draft, names: Iterable[str], load: Callable[[str], Node], agent: Node) -> None:
    pages = _pages(sorted(names), load)
    within(len(pages), _MOST_PAGES, "pages")
    taught = {example.intent for example in draft.examples if example.intent}
    routed: dict[str, list[tuple[Key, Route]]] = defaultdict(list)
    arrivals: dict[Key, list[tuple[Key, Route]]] = defaultdict(list)
    for key, page in pages.items():
        for route in page.routes:
            if route.intent in taught:
                routed[route.intent].append((key, route))
            if route.target:
                arrivals[route.target].append((key, route))
    first = Key(agent["startFlow"].text or "Default Start Flow", _START)
    spans = {key: _span(key, first, pages, arrivals, taught) for key in pages}
    for intent, uses in routed.items():
        _add_response(draft, intent, uses, pages)
        keys = list(dict.fromkeys(key for key, _ in uses))
        if first in keys:
            continue
        if open_to_all := next((key for key in keys if spans[key] is None), None):
            reason = f"'{shown(intent)}' got no after: line, since no intent with phrases need lead here."
            draft.skip(pages[open_to_all].node.place, reason)
            continue
        draft.follow_ups += [
            FollowUp(pages[key].node.place, intent, span[0], None, span[1])
            for key in keys
            if (span := spans[key])
        ]


def _pages(names: list[str], load: Callable[[str], Node]) -> dict[Key, Page]:
    def title(node: Node, stem: str) -> str:
        return node["displayName"].text or unquote(stem).strip()

    members = [(found, load(found[0])) for name in names if (found := _FLOW.fullmatch(name))]
    flows = {found[1]: title(node, found[3]) for found, node in members if not found[2]}
    shared = [(found, load(found[0])) for name in names if (found := _SHARED_GROUP.fullmatch(name))]
    groups = {Key("", title(node, found[1])): node for found, node in shared}
    pages = {}
    for found, node in members:
        key = Key(flows.get(found[1], found[1]), title(node, found[3]) if found[2] else _START)
        if found[2] == "transitionRouteGroups":
            groups[key] = node
        else:
            pages[key] = Page(node)
    for key, page in pages.items():
        own = [
            groups.get(Key(key.flow, n)) or groups.get(Key("", n))
            for n in page.node["transitionRouteGroups"].texts
        ]
        start = pages.get(Key(key.flow, _START), page)
        nodes = [route for holder in (page.node, *own) if holder for route in holder["transitionRoutes"]]
        nodes += [*page.node["eventHandlers"], *(start.node["eventHandlers"] if start is not page else ())]
        for parameter in page.node["form"]["parameters"]:
            nodes += parameter["fillBehavior"]["repromptEventHandlers"]
        page.routes = [_route(key, node) for node in nodes]
    return pages


def _route(source: Key, node: Node) -> Route:
    flow, page = node["targetFlow"].text, node["targetPage"].text
    target = Key(flow, _START) if flow else Key(source.flow, page) if page not in ("", _CURRENT) else None
    conditional = node["condition"].text not in ("", "true")
    return Route(node["intent"].text, conditional, target, bool(flow), node["triggerFulfillment"])


def _span(
    key: Key,
    first: Key,
    pages: dict[Key, Page],
    arrivals: dict[Key, list[tuple[Key, Route]]],
    taught: Collection[str],
) -> tuple[frozenset[str | None], frozenset[str | None]] | None:
    """The intents that lead to the page and away from it. None if it can be reached without them."""
    starts: set[str | None] = set()
    # The pages from which a conversation can get here with no further intent.
    leading, waiting = {key}, [key]
    while waiting:
        here = waiting.pop()
        for source, route in arrivals.get(here, ()):
            if route.intent and route.intent not in taught:
                return None
            if route.intent:
                starts.add(route.intent)
            elif source not in leading:
                leading.add(source)
                waiting.append(source)
    if first in leading or not starts:
        return None
    routes = [(source, route) for source in leading for route in pages[source].routes]
    # After a flow that it has called, or a step back, a conversation is here again.
    if key.page == _START or Key(key.flow, _PREVIOUS) in arrivals or any(r.calls_flow for _, r in routes):
        return frozenset(starts), frozenset()
    start = pages.get(Key(key.flow, _START), pages[key])
    staying = {r.intent for source, r in routes if source != key or r.conditional or not r.target}
    leaving = {
        r.intent
        for r in (*pages[key].routes, *start.routes)
        if r.target and not (r.conditional or r.calls_flow)
    }
    return frozenset(starts), frozenset(intent for intent in leaving - staying if intent in taught)


def _add_response(draft: Draft, intent: str, uses: list[tuple[Key, Route]], pages: dict[Key, Page]) -> None:
    """What the route says and then its target page, if that is the same wherever the intent is matched."""
    place, said = pages[uses[0][0]].node.place, set()
    for _, route in uses:
        fulfilments = [route.fulfilment]
        if route.target in pages:
            fulfilments.append(pages[route.target].node["entryFulfillment"])
        variants = [
            message["text"]["text"].texts
            for fulfilment in fulfilments
            for message in fulfilment["messages"]
            if speaks(draft, message["languageCode"]) and not message["channel"]
        ]
        depends = route.conditional or any(fulfilment["conditionalCases"] for fulfilment in fulfilments)
        said.add(None if depends else joined(draft, place, variants))
    if len(said) > 1 or None in said:
        draft.skip(
            place, f"'{shown(intent)}' got no response: the agent's depends on the page or a condition."
        )
    elif text := said.pop():
        draft.response(place, intent, text)
