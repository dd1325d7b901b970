"""The entities that rules capture."""

from rulefuse.data.answer import Entity
from rulefuse.patterns import Scan


def captured(text: str, scan: Scan, intent: str | None) -> list[Entity]:
    """What the `entity:` rules and the matching rules of `intent` capture, from left to right."""
    found: dict[tuple[int, int, str], Entity] = {}
    for match in scan.matches:
        if match.rule.mode == "veto" or match.rule.intent not in (None, intent):
            continue
        for name, first, last, value in scan.captures(match):
            start, end = scan.tokens[first].start, scan.tokens[last - 1].end
            if value is not None or (start, -end, name) not in found:
                found[start, -end, name] = Entity(name, value or text[start:end], start, end)
    return [found[key] for key in sorted(found)]
