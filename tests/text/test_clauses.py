import random

import pytest

from rulefuse.text import tokenize
from rulefuse.text.clauses import Wording
from rulefuse.text.grammar import grammar
from rulefuse.text.languages import CODES
from rulefuse.text.negation import mark_negations
from rulefuse.training.data.background import background


def wording(text, code="en"):
    return Wording(text, tokenize(text), grammar(code) if code else None)


def negated(text, code):
    read = wording(text, code)
    return [read.quote(found) for found in mark_negations(read, read.clauses()) if found.kind == "negation"]


@pytest.mark.parametrize(
    ("code", "text", "clauses"),
    [
        ("en", "Play jazz. And also, book a table!", "Play jazz|book a table"),
        ("en", "pay Dr. J. Lee $1,200.50 - then log out", "pay Dr. J. Lee $1,200.50|log out"),
        ("en", "it broke i want a new one", "it broke|i want a new one"),
        ("en", "I also think I want tea, cake or toast", "I also think I want tea, cake or toast"),
        (
            "de",
            "ich habe vor, morgen zu zahlen und ich brauche Hilfe",
            "ich habe vor, morgen zu zahlen|ich brauche Hilfe",
        ),
        ("pt", "isso é caro e quero trocar", "isso é caro|quero trocar"),
        ("fr", "j'ai payé puis-je partir", "j'ai payé|puis-je partir"),
        (None, "播放音乐，然后订餐。谢谢", "播放音乐|然后订餐|谢谢"),
    ],
)
def test_clauses(code, text, clauses):
    read = wording(text, code)
    assert "|".join(map(read.quote, read.clauses())) == clauses


@pytest.mark.parametrize(
    ("code", "text", "scope"),
    [
        ("en", "Hi, I really dont want to renew but thanks", "I really dont want to renew"),
        ("en", "please do NOT close or freeze it", "please do NOT close or freeze it"),
        ("en", "I don't think I want a loan", "I don't think I want a loan"),
        ("en", "remove the song that I don't need", "I don't need"),
        ("en", "a callback isn't necessary", "a callback isn't necessary"),
        ("en", "please refrain from calling", "refrain from calling"),
        ("en", "my card wasn't stolen", "wasn't stolen"),
        ("de", "ich habe sie nicht verloren", "ich habe sie nicht verloren"),
        ("es", "no me robaron la tarjeta", "no me robaron la tarjeta"),
        ("fr", "je n'ai pas perdu ma carte", "je n'ai pas perdu ma carte"),
        ("pt", "não perdi o cartão", "não perdi o cartão"),
        ("de", "ich möchte nicht, dass Sie abbuchen", "ich möchte nicht, dass Sie abbuchen"),
        ("de", "die Karte bitte nicht sperren", "die Karte bitte nicht sperren"),
        ("es", "no me bloqueen la tarjeta, gracias", "no me bloqueen la tarjeta"),
        ("fr", "ne bloquez pas ma carte", "ne bloquez pas ma carte"),
        ("pt", "nao quero bloquear o cartão", "nao quero bloquear o cartão"),
    ],
)
def test_a_negated_wish_or_order_reaches_to_the_end_of_its_clause(code, text, scope):
    assert negated(text, code) == [scope]


@pytest.mark.parametrize(
    ("code", "text", "scope"),
    [
        ("en", "sold the car dont need insurance", "dont need insurance"),
        ("en", "dont close it im happy to wait", "dont close it im happy to wait"),
        ("en", "i dont want a loan close my account", "i dont want a loan"),
        ("en", "dont let the bank close my account", "dont let the bank close my account"),
        (
            "en",
            "i dont want to accidentally close my account",
            "i dont want to accidentally close my account",
        ),
        ("de", "habe ein auto brauche kein ticket", "brauche kein ticket"),
        ("de", "ich will nicht anrufen schick mir eine mail", "ich will nicht anrufen"),
        ("es", "ya la tengo no bloqueen la tarjeta", "no bloqueen la tarjeta"),
        ("es", "no quiero llamar mandame un correo", "no quiero llamar"),
        ("fr", "je l'ai retrouvée ne bloquez pas ma carte", "ne bloquez pas ma carte"),
        ("fr", "je ne veux pas que vous bloquiez ma carte", "je ne veux pas que vous bloquiez ma carte"),
        ("pt", "ja achei nao bloqueiem o cartao", "nao bloqueiem o cartao"),
        ("pt", "nao quero ligar manda um email", "nao quero ligar"),
    ],
)
def test_a_negation_is_found_among_clauses_that_run_on(code, text, scope):
    assert negated(text, code) == [scope]


@pytest.mark.parametrize(
    ("code", "texts"),
    [
        ("en", "I can't log in|it hasn't come|dont know my pin|the app doesn't want to open|never got it"),
        ("en", "don't forget to pay|why not close it|what if I don't want it|no signal|don't you sell tea"),
        ("en", "my phone dont want to connect|no money thanks to you|i dont want to talk to a bot"),
        ("de", "warum brauche ich kein ticket|karte lässt sich nicht sperren"),
        ("es", "qué hago para que no me cobren|no quiero hablar con un robot"),
        ("fr", "pourquoi vous ne remboursez pas"),
        ("de", "ich kann nicht zahlen|finde meine Karte nicht|Paket nicht angekommen|kein Empfang"),
        ("es", "no puedo entrar|no llega el pedido|no aparece mi saldo|no, quiero pagar"),
        ("fr", "je ne peux pas payer|ça ne marche pas|je veux plus de données|n'oubliez pas le reçu"),
        ("pt", "não consigo entrar|não aparece o saldo|quero pagar no cartão|não chegou"),
    ],
)
def test_inability_complaints_and_idioms_negate_no_request(code, texts):
    assert [text for text in texts.split("|") if negated(text, code)] == []


@pytest.mark.parametrize("code", CODES)
def test_clauses_of_any_text_are_in_order_and_never_empty(code):
    rng = random.Random(0)
    words = [*" ".join(background(code)).split(), *sorted(grammar(code).cues) * 8, *",.?-&'" * 30]
    for _ in range(200):
        read = wording(" ".join(rng.choices(words, k=rng.randint(0, 20))), code)
        place = 0
        for clause in mark_negations(read, read.clauses()):
            assert place <= clause.first < clause.last <= len(read.tokens)
            place = clause.last


@pytest.mark.parametrize(
    ("code", "typed", "meant"),
    [
        ("en", "dnt wnat went done", "dont want went done"),
        ("de", "nciht nacht kien", "nicht nacht kein"),
        ("fr", "nannulez darrêter lundi", "n'annulez d'arrêter lundi"),
        ("pt", "naum ano", "não ano"),
    ],
)
def test_slips_in_a_refusal_are_mended_and_other_words_are_not(code, typed, meant):
    assert " ".join(map(grammar(code).mend, typed.split())) == meant
