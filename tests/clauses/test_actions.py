"""Requests that are one verb or noun away from an intent's examples. The sentences are model-written."""

import pytest

from rulefuse.clauses.actions import actions
from rulefuse.text import tokenize
from rulefuse.text.languages import CODES, language

# An intent's examples, requests for something else, and requests that it may well cover.
CASES = [
    (
        "en",
        "cancel my subscription, stop my plan",
        ["pause my plan", "can I renew", "hi, I'd like to upgrade", "cancel my flight", "how much is it"],
        ["terminate my membership", "close the account", "I don't want to renew", "the upgrade has to go"],
    ),
    ("en", "cancel my plan", ["renew my plan"], ["renew my plan? cancel it"]),
    ("en", "opt out, take me off the list", ["subscribe me"], ["unsubscribe me"]),
    ("en", "I lost my card", ["activate my card"], ["block my card", "replace the card", "cancel my card"]),
    ("en", "order a pizza", ["cancel my order", "cancel order"], ["buy a pizza", "stop, order a pizza"]),
    ("en", "pay my bill", ["dispute my bill", "pay my insurance"], ["settle my phone bill", "the refund"]),
    ("de", "einen Termin buchen", ["Termin absagen", "einen Flug buchen"], ["reserviere einen Termin"]),
    ("de", "Abo kündigen", ["ich möchte mein Abo verlaengern"], ["Abo beenden", "bestelle das Abo ab"]),
    ("es", "perdí mi tarjeta", ["activa mi tarjeta"], ["quiero bloquear la tarjeta", "no puedo activar"]),
    (
        "fr",
        "changer mon adresse",
        ["changez mon mot de passe", "supprimer l'adresse"],
        ["modifier l'adresse"],
    ),
    ("pt", "cancelar minha assinatura", ["quero renovar a assinatura"], ["encerre meu plano"]),
]


def words_of(text):
    return [token.word for token in tokenize(text)]


@pytest.mark.parametrize(("code", "examples", "other", "covered"), CASES)
def test_only_another_action_or_thing_is_told_apart(code, examples, other, covered):
    known = actions(code)
    kinds = known.shown(words_of(examples))
    assert [text for text in other + covered if known.asks_other(words_of(text), kinds)] == other


@pytest.mark.parametrize("code", CODES)
def test_every_language_has_the_same_kinds(code):
    own, english = language(code).actions, language("en").actions
    assert [list(own[name]) for name in ("verbs", "things")] == [
        list(english["verbs"]),
        list(english["things"]),
    ]
    assert list(own["signs"]) == [*own["verbs"], *own["things"]]
