"""Other tools' built-in entities as our built-in values."""

import re

from rulefuse.formats.draft import Draft, shown

_PREFIX = re.compile(r"(?i)^(sys[.-]|snips/|builtin\.|amazon\.|quantity\.)")
# In lower case and without the tool's prefix or punctuation, the tools agree well enough for one table.
_THEIRS = {
    "number": "number numberinteger cardinal fourdigitnumber",
    "ordinal": "ordinal ordinalv2",
    "percent": "percent percentage",
    "money": "money currency unitcurrency amountofmoney",
    "date": "date",
    "time": "time",
    "datetime": "datetime datetimev2 dateperiod timeperiod",
    "duration": "duration datetimev2",
    "email": "email",
    "url": "url",
    "phone": "phonenumber",
}


def add_builtin(draft: Draft, place: str, entity: str, theirs: str | None = None) -> None:
    """`entity` is filled by the tool's built-in called `theirs`, which is most often its own name."""
    theirs = theirs or entity
    key = re.sub(r"[^a-z0-9]", "", _PREFIX.sub("", theirs).lower())
    ours = [name for name, others in _THEIRS.items() if key in others.split()]
    if not ours:
        reason = "has no counterpart here. It is learnt from the examples that annotate it, if any do."
        draft.skip(place, f"The built-in entity '{shown(theirs)}' {reason}")
    elif draft.named(place, "entity", entity):
        draft.builtins.setdefault(entity, {}).update(dict.fromkeys(ours))
