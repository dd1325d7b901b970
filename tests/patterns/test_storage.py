import os
import subprocess
import sys

import pytest

from rulefuse.data.example import Entry
from rulefuse.errors import BadBundle
from rulefuse.patterns import RuleError, RuleSet, Source, WordList, compile_rules, load_rules
from rulefuse.patterns.matching import envelope
from rulefuse.text import tokenizer
from tests.support.patterns import compiled, entities, intents, word_list

FILE = r"""
@verb = fly | go | head out
@ask = @verb to
[trip]
@ask (?<city> @city)
(ab | cd | /x\d+/ | /\w+ing/) .{0,2} !(no | not) now
[greet]
hello
"""
LISTS = {"city": word_list(Entry("New York", ("nyc",)))}
RULES = compile_rules(Source(FILE), LISTS, "en")


def test_stored_rules_and_lists_answer_as_before():
    city = WordList.from_bytes(LISTS["city"].to_bytes())
    loaded = RuleSet.from_bytes(RULES.to_bytes(), {"city": city})
    assert city.entries == (Entry("New York", ("nyc",)),)
    assert (loaded.rules, loaded.digest, loaded.to_bytes()) == (RULES.rules, RULES.digest, RULES.to_bytes())
    assert entities(loaded, "go to NYC", "trip") == [("city", "New York", 6, 9)]
    assert loaded.nbytes > len(RULES.to_bytes())


def test_every_process_stores_the_same_bytes():
    script = (
        "import sys; from rulefuse.patterns import *;"
        "lists = {'city': WordList.build([], 'en')};"
        "sys.stdout.buffer.write(compile_rules(Source(sys.argv[1]), lists, 'en').to_bytes())"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    assert subprocess.check_output([sys.executable, "-c", script, FILE], env=environment) == RULES.to_bytes()


@pytest.mark.parametrize(
    ("data", "load"),
    [
        (RULES.to_bytes(), lambda data: RuleSet.from_bytes(data, LISTS)),
        (LISTS["city"].to_bytes(), WordList.from_bytes),
    ],
    ids=["rules", "list"],
)
def test_corrupt_or_newer_bytes_are_refused(data, load):
    for damaged in (b"", data[:-1], data[:60] + bytes([data[60] ^ 1]) + data[61:], b"x" + data[1:]):
        with pytest.raises(BadBundle, match="corrupt"):
            load(damaged)
    with pytest.raises(BadBundle, match="Upgrade"):
        load(data[:8] + b"\x63" + data[9:])


def test_stored_rules_need_their_lists():
    with pytest.raises(BadBundle, match="city"):
        RuleSet.from_bytes(RULES.to_bytes(), {})


def test_the_digest_follows_the_rules_and_the_lists_that_they_use():
    same = compile_rules(Source(FILE), {**LISTS, "unused": word_list("a")}, "en")
    assert same.digest == RULES.digest
    assert compiled(FILE, city=["Rome"]).digest != RULES.digest
    assert compile_rules(Source(FILE + "hi"), LISTS, "en").digest != RULES.digest


@pytest.mark.parametrize(
    ("text", "lists", "language", "reused"),
    [
        (FILE.replace("hello", "hi"), LISTS, "en", [True, True, False]),
        (FILE.replace("[greet]\n", "[other]\nhint: "), LISTS, "en", [True, True, True]),
        (FILE.replace("fly", "run"), LISTS, "en", [False, True, True]),
        (FILE.replace("@ask (", "@ask now ("), LISTS, "en", [False, True, True]),
        (FILE + "@city = rome", LISTS, "en", [False, True, True]),
        (FILE, {"city": word_list("Rome")}, "en", [True, True, True]),
        (FILE, LISTS, "tr", [False, False, False]),
    ],
)
def test_a_rule_is_compiled_again_only_if_its_meaning_changed(text, lists, language, reused):
    edited = compile_rules(Source(text), lists, language, RULES)
    assert [new is old for new, old in zip(edited.compiled, RULES.compiled, strict=True)] == reused
    assert edited.to_bytes() == compile_rules(Source(text), lists, language).to_bytes()


def test_a_reused_rule_sees_a_lists_new_entries_and_its_removal():
    assert intents(RULES, "go to nyc")
    edited = compile_rules(Source(FILE), {"city": word_list("Rome")}, "en", RULES)
    assert (intents(edited, "go to rome"), intents(edited, "go to nyc")) == (["trip"], [])
    with pytest.raises(RuleError, match="@city is neither"):
        compile_rules(Source(FILE), {}, "en", RULES)


def test_progress_is_reported_and_can_cancel():
    shares = []

    def progress(share, stage):
        shares.append(share)
        if len(shares) == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        compile_rules(Source(FILE), LISTS, "en", progress=progress)
    assert shares == [0, 1 / 3]


def test_rules_and_lists_from_an_older_tokenizer_are_built_again(monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(envelope, "TOKENIZER_VERSION", 0)
        older.setattr(tokenizer, "fold", lambda text, language: text)
        cities = word_list("Zürich")
        stored = compile_rules(Source("[trip]\nÜber @city"), {"city": cities}, "en").to_bytes()
    assert not intents(RuleSet.from_bytes(stored, {"city": cities}), "über zürich")
    rules = load_rules(stored, {"city": WordList.from_bytes(cities.to_bytes())})
    assert intents(rules, "über zürich") == ["trip"]
