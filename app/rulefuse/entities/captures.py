"""The entities that rules capture."""

from datetime import datetime

from rulefuse.data.answer import Entity
from rulefuse.patterns import Scan
from rulefuse.patterns.matching.ruleset import Capture
from rulefuse.values import KINDS, in_digits, local_time, resolve


def captured(
    text: str, scan: Scan, intent: str | None, now: datetime | None = None, timezone: str = "UTC"
) -> list[Entity]:
    """What the `entity:` rules and the matching rules of `intent` capture, from left to right."""
    found: dict[tuple[int, int, str], Capture] = {}
    for match in scan.matches:
        if match.rule.mode == "veto" or match.rule.intent not in (None, intent):
            continue
        for capture in scan.captures(match):
            if capture.listed or (capture.start, -capture.end, capture.name) not in found:
                found[capture.start, -capture.end, capture.name] = capture
    entities = []
    for name, start, end, value, listed in map(found.__getitem__, sorted(found)):
        kinds = [listed] if value is None and listed in KINDS else []
        resolved = resolve(text, start, end, scan.rules.language, local_time(now, timezone), kinds)
        words = text[start:end] if scan.rules.exact else in_digits(text[start:end], resolved)
        entities.append(Entity(name, value or words, start, end, resolved=resolved))
    return entities
