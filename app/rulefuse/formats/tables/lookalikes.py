"""Tables without a header that pass for texts and intents, but whose cells are too short to be sure."""

import re
from collections.abc import Sequence

from rulefuse.errors import InvalidInput
from rulefuse.formats.tables.columns import Layout, ambiguous
from rulefuse.formats.tables.sheets import Row
from rulefuse.formats.vendors.watson import ENTITY_NAME, ENTITY_OR_INTENT
from rulefuse.text.tokenizer import tokenize

# By shape, `greet,hi` is `color,red`. A word missing here costs a refusal, never a wrong result.
_SAID = frozenset(
    "hi hello hey morning bye goodbye thanks thank yes yeah no nope ok okay please help i me my you "  # noqa: SIM905
    "what when where how why book cancel check find get pay play send show stop tell "
    "hallo tschüss danke ja nein bonjour salut merci oui non hola adiós gracias sí olá oi obrigado ciao "
    "grazie hej привет пока спасибо да нет 你好 再见 谢谢".split()
)
_INTENT_NAME = re.compile(r"\w[_./]\w|[a-z][A-Z]|^[#\d]|^(greet|affirm|deny)")


def refuse_lookalikes(rows: Sequence[Row], layout: Layout) -> None:
    if layout.intent is None or (layout.header and not layout.doubt):
        return
    rows = rows[layout.start - bool(layout.header) :][:2_000]
    pairs = [(row.cell(layout.texts[0]) or "", row.cell(layout.intent) or "") for row in rows]
    if (layout.intent, layout.texts) == (0, [1]) and _may_be_entities(pairs):
        raise InvalidInput(ENTITY_OR_INTENT)
    if len(rows[0].cells) == 2 and _may_be_two_intents(pairs):
        raise ambiguous(rows[0], "These short texts may be examples beside their intents, or below them.")


def _may_be_entities(pairs: list[tuple[str, str]]) -> bool:
    named = sum(bool(ENTITY_NAME.fullmatch(name)) for _, name in pairs)
    return named >= 0.9 * len(pairs) and 5 * sum(_is_said(text) for text, _ in pairs) < len(pairs)


def _may_be_two_intents(pairs: list[tuple[str, str]]) -> bool:
    """One word that comes twice in a column does not make it the column of intents."""
    labels = [label for _, label in pairs if label]
    if len(labels) - len(set(labels)) >= max(2, len(labels) / 5):
        return False
    if any(_INTENT_NAME.search(label) for label in labels[1:]):
        return False
    if any(len(text) > 2 < len(label) and (text in label or label in text) for text, label in pairs):
        return False
    text, intent = pairs[0]
    if _is_said(text):
        return " " not in text and intent.lower() in _SAID
    return 4 * sum(" " in text for text, _ in pairs) <= len(pairs)


def _is_said(text: str) -> bool:
    """Whether it sounds like a message, rather than the name of a thing."""
    words = re.findall(r"\w+", text[:200].lower())
    plain = re.sub(r"(?<= )[A-Z]\w*", "", text[:200])
    # Chinese and its like have a token for each character.
    long = len(plain.split()) > 2 or (" " not in plain and len(tokenize(plain)) > 4)
    return long or text.endswith(tuple("?!？！。")) or not _SAID.isdisjoint(words)
