"""Which entities are closed sets: those whose annotations repeat a few values, as low, medium and high."""

from collections import Counter
from collections.abc import Sequence

from rulefuse.data.example import Example
from rulefuse.entities.schema import phrase_of
from rulefuse.patterns import RuleSet
from rulefuse.text.languages import code_of

# In SNIPS's validation data, 2% of such entities' mentions have a new value; with 9 to 11 values, 17% do.
MOST_VALUES = 8
# Fewer annotations repeat a value by chance.
LEAST_ANNOTATIONS = 6
# The share of values seen once is Good and Turing's estimate of the chance that the next one is new.
MOST_NEW = 0.2
# Authors often write names in lower case, as their users do.
_LEAST_CAPITALISED = 0.25


def closed_sets(
    examples: Sequence[Example], names: Sequence[str], rules: RuleSet
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those of `names` that are closed, and those among them whose values are proper names."""
    values: dict[str, list[tuple[str, str | None]]] = {name: [] for name in names}
    capitals: dict[str, list[bool]] = {name: [] for name in names}
    for example in examples:
        for mark in example.entities:
            if mark.name in values:
                values[mark.name].append((example.text[mark.start : mark.end], mark.value))
                if example.text[: mark.start].rstrip()[-1:].isalnum():
                    capitals[mark.name].append(example.text[mark.start].isupper())
    closed = tuple(name for name in names if _is_closed(name, values[name], rules))
    # German gives every noun a capital.
    cased = () if code_of(rules.language) == "de" else closed
    return closed, tuple(
        n for n in cased if sum(capitals[n]) >= max(_LEAST_CAPITALISED * len(capitals[n]), 1)
    )


def _is_closed(name: str, annotations: list[tuple[str, str | None]], rules: RuleSet) -> bool:
    """Synonyms count as one value. A long list shows that there are many, and digits that it is a code."""
    entries = rules.lists[name].entries if name in rules.lists else ()
    if len(annotations) < LEAST_ANNOTATIONS or len(entries) > 2 * MOST_VALUES:
        return False
    meant = {
        phrase_of(synonym, rules.language): entry.value for entry in entries for synonym in entry.synonyms
    }
    counts = Counter(
        phrase_of(value or meant.get(phrase_of(text, rules.language), text), rules.language)
        for text, value in annotations
    )
    new = sum(count == 1 for count in counts.values()) / len(annotations)
    return len(counts) <= MOST_VALUES and new <= MOST_NEW and not any(map(str.isdecimal, "".join(counts)))
