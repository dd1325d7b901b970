"""Closed sets, inflected forms, and the windows of a long message."""

import random

import pytest

from rulefuse.data.example import Entry, Example, Mark
from rulefuse.entities.cues import cues_of
from rulefuse.entities.windows import MOST_WORDS, windows
from rulefuse.inference.pipeline import Classifier
from rulefuse.patterns import Source, WordList, compile_rules
from rulefuse.text import tokenize
from rulefuse.training.tagging.closed import closed_sets
from tests.support.intent_model import rules_of


def closed(values, listed=()):
    """`urgent=high` is a synonym."""
    pairs = [value.partition("=")[::2] for value in values.split()]
    examples = [Example(f"use {t}", "a", entities=(Mark("x", 4, 4 + len(t), v or None),)) for t, v in pairs]
    lists = {"x": WordList.build(listed, "en")} if listed else {}
    return tuple(map(bool, closed_sets(examples, ["x"], compile_rules(Source(), lists, "en"))))


def test_an_entity_that_repeats_a_few_values_is_closed():
    assert closed("low low high urgent=high critical=high medium medium") == (True, False)
    assert closed("low low high urgent critical low", [Entry("high", ("urgent", "critical"))]) == (
        True,
        False,
    )
    assert closed("Oslo Oslo Rome rome Bern Bern") == (True, True)


def test_few_varied_coded_or_long_listed_values_are_open():
    for values in ("low low high high", "ann bob bob cy dee ann", "a17 a17 a17 b22 b22 b22"):
        assert closed(values) == (False, False)
    assert closed("ab ab ab cd cd cd", [Entry("a" * n) for n in range(1, 30)]) == (False, False)


@pytest.mark.parametrize(
    ("language", "entry", "text", "words"),
    [
        ("ru", "Москва", "билет до Москвы", "Москвы"),
        ("ru", "Нижний Новгород", "я в Нижнем Новгороде", "Нижнем Новгороде"),
        ("ru", "Ростов", "в Ростове", "Ростове"),
        ("ru", "зелёный чай", "зеленый чай", "зеленый чай"),
        ("en", "зелёный", "зеленый", "зеленый"),
        ("ru", "Королев", "под Королёвом", "Королёвом"),
        ("ru", "лимон", "лимонад", None),
        ("pl", "Warszawa", "z Warszawą", "Warszawą"),
        ("fi", "Tampere", "Tampereelle huomenna", "Tampereelle"),
        ("tr", "İzmir", "izmirden", "izmirden"),
        ("ko", "서울", "서울에서 출발", "서울에서"),
        ("el", "Βόλος", "στον Βόλο", "Βόλο"),
        ("de", "Anna", "Annas Termin", "Annas"),
        ("es", "Mario", "para Maria", None),
    ],
)
def test_an_entry_is_found_in_any_case(language, entry, text, words):
    source = rules_of("entity: (?<x> @x)", {"x": WordList.build([Entry(entry)], language)}, language)
    [answer] = Classifier(source, None, frozenset()).classify([text])
    assert [(e.value, text[e.start : e.end]) for e in answer.entities] == ([(entry, words)] if words else [])


def test_an_entry_is_not_taken_for_a_form_of_another():
    lists = {"x": WordList.build([Entry("Александр"), Entry("Александра")], "ru")}
    classifier = Classifier(rules_of("entity: для (?<x> @x)", lists, "ru"), None, frozenset())
    answers = classifier.classify(["для Александра", "для Александру"])
    assert [answer.entities[0].value for answer in answers] == ["Александра", "Александр"]


@pytest.mark.parametrize(
    ("language", "before", "negated"),
    [
        ("en", "it isn't all that ", True),
        ("en", "non-", True),
        ("en", "I am not in the ", False),
        ("en", "book it but not at the ", True),
        ("en", "any day but ", True),
        ("en", "anywhere except ", True),
        ("en", "I tried but ", False),
        ("de", "gern aber nicht am ", True),
        ("fr", "tous les jours sauf le ", True),
        ("en", "I could not pay my ", False),
        ("de", "das ist nicht so ", True),
        ("es", "no es muy ", True),
        ("es", "no, ", False),
        ("fr", "ce n'est pas très ", True),
        ("fr", "pourquoi pas ", False),
        ("pt", "nao e tao ", True),
        ("pt", "no ", False),
    ],
)
def test_a_negation_reaches_only_over_light_words(language, before, negated):
    text = before + "x"
    assert cues_of(language).is_negated(text, tokenize(text), len(before)) == negated


def test_windows_keep_each_word_once():
    rng = random.Random(0)
    for _ in range(100):
        text = " ".join(
            rng.choices(["word", "end.", "Mr."], [rng.choice([3, 90]), 1, 1], k=rng.randint(1, 300))
        )
        tokens = tokenize(text)
        cut = list(windows(text, tokens))
        assert [token for read, kept in cut for token in tokens[read][kept]] == tokens
        assert all(len(tokens[read]) <= MOST_WORDS for read, _ in cut)


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("en", "dave miller, thank you", 2),
        ("es", "ana por favor", 1),
        ("en", "many thanks", 0),
        ("en", "dave", 0),
    ],
)
def test_a_reply_is_known_without_its_closing_courtesy(language, text, words):
    assert cues_of(language).before_courtesy(tokenize(text)) == words
