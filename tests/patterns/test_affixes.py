import pytest

from rulefuse.data.example import Example, Mark
from rulefuse.patterns import RuleSet
from rulefuse.patterns.matching.affixes import Affixes, learn_affixes
from tests.support.patterns import compiled, entities


def found(rules, text):
    return [(value, text[start:end]) for _, value, start, end in entities(rules, text)]


def lookup(language, *entries):
    return compiled("entity: (?<thing> @things)", language, things=entries)


def marked(text):
    start, end = text.index("["), text.index("]") - 1
    return Example(text.replace("[", "").replace("]", ""), "x", entities=(Mark("thing", start, end),))


@pytest.mark.parametrize(
    ("language", "entries", "text", "expected"),
    [
        ("es", ["San José"], "a san jose", [("San José", "san jose")]),
        ("de", ["Köln"], "Koeln oder Koln", [("Köln", "Koeln"), ("Köln", "Koln")]),
        ("es", ["papá", "papa"], "papa y papá", [("papa", "papa"), ("papá", "papá")]),
        ("fi", ["sade"], "säde", []),
        ("en", ["Ann Lee"], "Ann Lee’s desk", [("Ann Lee", "Ann Lee")]),
        ("en", ["Wendy", "Wendy's"], "at Wendy's", [("Wendy's", "Wendy's")]),
        ("en", ["Brien", "don"], "O'Brien, don't", []),
        ("de", ["Strauß"], "Strauß's", [("Strauß", "Strauß")]),
        ("fr", ["eau pétillante"], "de l'eau petillante", [("eau pétillante", "eau petillante")]),
        ("it", ["acqua"], "dell'acqua", [("acqua", "acqua")]),
        ("tr", ["İzmir"], "İzmir'e", [("İzmir", "İzmir")]),
    ],
)
def test_an_entry_is_found_at_the_edge_of_a_word(language, entries, text, expected):
    assert found(lookup(language, *entries), text) == expected


def test_an_affix_that_an_example_marks_serves_every_entry_and_is_stored():
    rules = lookup("fi", "Oulu", "Kuopio")
    assert found(rules, "Kuopiossa") == [("Kuopio", "Kuopiossa")]
    affixes = learn_affixes([marked("asun [Oulu]ssa")], {"things": ["oulu", "kuopio"], "other": ["x"]}, "fi")
    assert affixes.by_name.keys() == {"thing", "things"}
    rules = RuleSet.from_bytes(rules.with_affixes(affixes).to_bytes(), rules.lists)
    assert found(rules, "Kuopiossa, kuopiolainen") == [("Kuopio", "Kuopio")]


def test_a_tagged_span_loses_only_what_is_known_to_be_joined():
    def trimmed(affixes, text, name="thing"):
        return text[slice(*affixes.trim(text, 0, len(text), name))]

    affixes = learn_affixes([marked("عصير بال[تفاح]"), marked("add [20]ml")], {}, "ar")
    assert [trimmed(affixes, text) for text in ("بالموز", "1.5kg", "Bo's", "d'Arcy")] == [
        "موز",
        "1.5",
        "Bo",
        "d'Arcy",
    ]
    assert trimmed(affixes, "1.5kg", "weight") == "1.5kg"
    assert trimmed(Affixes("fr"), "l'ail") == "ail"


def test_rules_of_format_1_match_whole_words_only():
    rules = lookup("es", "José")
    released = RuleSet(rules.rules, rules.compiled, rules.lists, "es", exact=True)
    assert found(RuleSet.from_bytes(released.to_bytes(), rules.lists), "jose, José's, José") == [
        ("José", "José")
    ]
