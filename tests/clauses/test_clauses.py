"""The sentences are model-written."""

import random

import pytest

from rulefuse import Bot
from rulefuse.clauses.grammar import grammar
from rulefuse.clauses.profiles import read_profiles
from rulefuse.clauses.split import INQUIRIES, NEGATIONS, ClauseReader
from rulefuse.text import tokenize
from rulefuse.text.languages import CODES
from rulefuse.training.data.background import background


def clauses_of(text, code):
    return ClauseReader([code] if code else []).read(text, tokenize(text))


def negated(text, code):
    read = clauses_of(text, code)
    return list(map(read.quote, read.of(*NEGATIONS)))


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
    read = clauses_of(text, code)
    assert "|".join(map(read.quote, read.marked)) == clauses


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


@pytest.mark.parametrize(
    ("code", "kind", "texts"),
    [
        ("en", "question", "is the oven on|why did you block it|the gate is shut?|tell me if it is paid"),
        ("en", "hypothetical", "what happens if I leave|if I leave will I pay|should I renew"),
        ("en", "report", "I've already renewed it|my wife paid it|the order was cancelled"),
        ("en", "request", "would you stop it?|is it possible to pay|how do I pay|I moved|why can't I pay"),
        ("de", "question", "ist der Ofen an|läuft der Ofen?|sag mir, ob das bezahlt ist"),
        ("de", "hypothetical", "was passiert, wenn ich gehe|soll ich verlängern"),
        ("de", "report", "ich habe schon bezahlt|gestern hat er das Abo gekündigt"),
        ("de", "request", "kannst du das stoppen?|wie zahle ich|ich habe meine Karte verloren"),
        ("es", "question", "¿el horno está encendido?|¿pagué ya?|por qué lo bloquearon"),
        ("es", "hypothetical", "qué pasa si me voy|si me voy"),
        ("es", "report", "ya lo he renovado|ayer pague la factura"),
        ("es", "request", "¿puedes pararlo?|¿me lo envías?|perdí mi tarjeta|¿es posible pagar?"),
        ("fr", "question", "le four est-il allumé|est-ce que j'ai payé|c'est payé ?"),
        ("fr", "hypothetical", "que se passe-t-il si je pars|si je pars"),
        ("fr", "report", "j'ai déjà payé|ma femme l'a renouvelé"),
        ("fr", "request", "pouvez-vous l'arrêter ?|comment payer|j'ai oublié mon code"),
        ("pt", "question", "o forno está ligado?|eu já paguei?|por que bloquearam"),
        ("pt", "hypothetical", "o que acontece se eu sair|se eu sair"),
        ("pt", "report", "já renovei o plano|minha esposa pagou"),
        ("pt", "request", "pode parar isso?|como faço para pagar|perdi o cartão"),
    ],
)
def test_kinds(code, kind, texts):
    found = {text: [clause.kind for clause in clauses_of(text, code).marked] for text in texts.split("|")}
    assert {
        text: kinds for text, kinds in found.items() if kind not in kinds or {*kinds} - {kind, "question"}
    } == {}


@pytest.mark.parametrize("code", CODES)
def test_clauses_of_any_text_are_in_order_and_the_quick_tests_miss_none(code):
    rng, reader = random.Random(0), ClauseReader([code])
    words = [*" ".join(background(code)).split(), *sorted(grammar(code).light) * 8, *",.?-&'" * 30]
    for _ in range(300):
        text = " ".join(rng.choices(words, k=rng.randint(0, 20)))
        read, place = reader.read(text, tokenize(text)), 0
        for clause in read.marked:
            assert place <= clause.first < clause.last <= len(read.tokens)
            place = clause.last
        typed = [token.word for token in read.tokens]
        assert not (reader.cues.isdisjoint(typed) and read.of(*NEGATIONS))
        assert reader.may_inquire(text, typed) or not read.of(*INQUIRIES)


@pytest.mark.parametrize(
    ("code", "typed", "meant"),
    [
        ("en", "dnt wnat went done", "do not want went done"),
        ("de", "nciht nacht kien moechte", "nicht nacht kein möchte"),
        ("fr", "n'annulez jveux", "n annulez je veux"),
        ("pt", "naum nao ano", "não não ano"),
    ],
)
def test_typos_in_a_cue_are_corrected_and_other_words_are_not(code, typed, meant):
    assert " ".join(word for token in typed.split() for word in grammar(code).spelt[token]) == meant


@pytest.mark.parametrize(
    ("examples", "unasked"),
    [
        ("open the gate|I want to go in|gate up", INQUIRIES),
        ("open the gate|let me go in|is the gate open?", ("hypothetical", "report")),
        ("show the timetable|list my trains|find a train", ()),
        ("order status|opening hours|transfer fees", ()),
    ],
)
def test_only_examples_that_ask_for_an_action_leave_questions_unasked(examples, unasked):
    assert read_profiles([examples.split("|")], ["en"], "en").habits[0].unasked == unasked


@pytest.mark.parametrize(
    ("code", "examples", "taken", "checks"),
    [
        (
            "en",
            "close my plan|stop my plan|how much notice must I give",
            "when does it end?",
            "did you close it|has my plan been stopped|is it closed yet|who closed it",
        ),
        (
            "de",
            "kündige mein Abo|stoppe das Abo|wie lang ist die Frist",
            "wann endet es?",
            "hast du es gekündigt|ist mein Abo gekündigt",
        ),
        (
            "es",
            "cancela mi plan|anula el plan|cuál es el plazo",
            "¿cuándo termina?",
            "¿cancelaste mi plan?|¿está cancelado?",
        ),
        (
            "fr",
            "résilie mon forfait|annule le forfait|quel est le préavis",
            "quand finit le forfait ?",
            "avez-vous résilié mon forfait ?|mon forfait est-il résilié ?",
        ),
        (
            "pt",
            "cancele meu plano|encerre o plano|qual é o prazo",
            "quando termina?",
            "você cancelou meu plano?|está cancelado?",
        ),
    ],
)
def test_a_question_among_orders_admits_none_on_whether_it_was_done(code, examples, taken, checks):
    def refused(texts, text):
        return bool(read_profiles([texts], [code], code).habits[0].inquiries(clauses_of(text, code)))

    examples, checks = examples.split("|"), checks.split("|")
    assert not refused(examples, taken)
    assert [text for text in checks if not refused(examples, text)] == []
    assert [text for text in checks if refused([*examples, checks[0]], text)] == []


RULES = """
[unlock]
unlock .{0,3} bike
[stop]
i .{0,3} stop
[quiet]
do not disturb
[hours]
open | hours
[history]
did i unlock
"""


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("don't unlock my bike", "negated"),
        ("i don't want to stop", "negated"),
        ("why did you unlock my bike?", "question"),
        ("could you unlock my bike?", "unlock"),
        ("I can't unlock my bike", "unlock"),
        ("don't unlock that bike, unlock this bike", "unlock"),
        ("please do not disturb", "quiet"),
        ("when do you open?", "hours"),
        ("did I unlock my bike", "history"),
    ],
)
def test_rules_alone_decide_only_requests(tmp_path, text, outcome):
    (tmp_path / "bot.rules").write_text(RULES)
    answer = Bot.load(tmp_path / "bot.rules").classify(text, explain=True)
    assert (answer.intent or answer.reason) == outcome


def test_sentences_from_rules_do_not_hide_that_the_examples_are_orders():
    orders, complaints = ["unlock my bike", "open the lock"], ["the bike won't unlock"] * 8
    [profile] = read_profiles([orders], ["en"], "en", [complaints]).habits
    assert profile.inquiries(clauses_of("is my bike unlocked?", "en"))
    assert not profile.inquiries(clauses_of("why does the lock stay shut?", "en"))
