import contextlib
import json
import random
import struct
import zipfile
from dataclasses import replace

import pytest

from rulefuse.errors import InvalidInput, TooLarge
from rulefuse.formats.archive import MAX_GROWTH_BYTES
from rulefuse.formats.decode import decode
from rulefuse.formats.draft import MAX_REPORTED
from rulefuse.formats.read import read_bot
from tests.support.formats import FILES, compiled, fixture, read, report, zipped

NAMES = sorted(path.name for path in FILES.iterdir())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_the_content_tells_the_format_however_it_is_saved(name, encoding, end):
    text = (FILES / name).read_text(encoding="utf-8").replace("\n", end)
    assert read_bot(text.encode(encoding), "upload.txt") == fixture(name)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("text;intent\nGrüße aus Köln;gruß\n", "cp1252"),
        ("text,intent\nit’s €5,price\n", "cp1252"),
        ("text,intent\nпривет как дела,greet\n", "cp1251"),
        ("text;intent\nje voudrais un café;order\nà bientôt et bonne journée;bye\n", "cp1252"),
        ("text,intent\nit’s the “blue” one and I don’t want it,return\n", "mac_roman"),
        ("text;intent\ndzień dobry;greet\nchcę zamówić pizzę;order\n", "cp1250"),
        ("text,intent\n你好,greet\n我想订机票,book\n", "gb18030"),
        ("plain\n" * 50_000 + "café", "utf-8"),
    ],
    ids=["german", "punctuation", "russian", "french", "mac", "polish", "chinese", "late accent"],
)
def test_a_spreadsheets_encoding_is_recognised(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("letters", [*"éüñßıł’€¿яאก😀\xa0", "Ã©", "你好", "+AGE-", "~{"])
def test_a_short_file_in_utf8_is_never_read_as_anything_else(letters):
    for text in (letters, f"text,intent\ncaf{letters},a\n"):
        assert decode(text.encode()) == text


def test_the_encoding_is_reported_with_a_line_that_shows_it_and_can_be_named():
    data = "text,intent\nhi,a\nun café,b\n".encode("cp850")
    guessed, named = read_bot(data, "a.csv"), read_bot(data, "a.csv", encoding="cp850")
    assert guessed.encoding != "utf-8" and guessed.encoding_sample == f"{guessed.examples[1].text},b"
    assert (named.encoding, named.encoding_sample, named.examples[1].text) == (
        "cp850",
        "un café,b",
        "un café",
    )
    assert (read("text,intent\nun café,b").encoding, read("text,intent\nhi,b").encoding_sample) == (
        "utf-8",
        None,
    )
    for name, cause in {"utf-8": "line 3", "zip": "no encoding", "punycode": "no encoding"}.items():
        with pytest.raises(InvalidInput, match=cause):
            read_bot(data, "a.csv", encoding=name)


@pytest.mark.parametrize("name", ["bot.rules", "upload"])
def test_a_rule_file_is_kept_as_written(name):
    text = "# Greetings\r\n[greet]\r\n  hi | hello, you\r\n"
    bot = read(text, name)
    assert (bot.format, bot.rules) == ("rules", text)


LAUGHS = "nlu:\n- &a0 [ha]\n" + "".join(f"- &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b" \n", "a.csv", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe\0\1", "a.csv", "not a text file"),
        (b"\xd0\xcf\x11\xe0", "a.xls", "Save it as .xlsx"),
        (b"some prose\nmore prose\n", "a.doc", "no known format"),
        (b'{"name": "package"}', "a.json", "no known format"),
        (b"text,intent\n", "a.csv", "holds no examples"),
        (b"[]", "a.json", "holds no examples"),
        (b"intents: [greet]\nstories: []\n", "a.yml", "holds no examples.*section 'intents'"),
        (b'{"train": [["a", "b"]], "test": [["c", "d"]]}', "a.json", "several lists of rows: train, test"),
        (b"services:\n  web: {}\n", "a.yml", "no `nlu:` section"),
        (b"nlu:\n- intent: a\n\texamples: x\n", "a.yml", "line 3"),
        (b"nlu:\n- intent: a\x01\n", "a.yml", "line 2"),
        (b"nlu: &a [*a]", "a.yml", "nested"),
        (b"nlu: " + b"[" * 60 + b"]" * 60, "a.yml", "line 1: the YAML is nested"),
        (b"nlu:\n" + b"- " * 100_000, "a.yml", "nested more than"),
        (LAUGHS.encode(), "a.yml", "aliases repeat"),
        (b"nlu: [" + b"a," * 3_000_001, "a.yml", "lines and commas"),
        (b"[" * 100_000, "a.json", "nested"),
        (b'{"text": "a", "intent": "b"}\n{"text": ', "a.jsonl", "line 2"),
        (b'{"rasa_nlu_data": {"common_examples": [{"text": []}]}}', "a", r"common_examples\[0\].text"),
        (b"[a]\nhi\nb\0c and more words\n", "a.rules", "line 3"),
        (zipped({"a.txt": "x"}), "a.zip", "holds no"),
        (zipped({"a.txt": "x" * 99})[:-9], "a.zip", "damaged"),
        (zipped({"a.txt": "x"}, zipfile.ZIP_BZIP2), "a.zip", "compression"),
        (zipped({"xl/workbook.xml": "<", "x": ""}), "a.xlsx", "workbook cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, name, cause):
    with pytest.raises((InvalidInput, TooLarge), match=cause):
        read_bot(data, name)


@pytest.mark.parametrize(("size", "cause"), [(2 * MAX_GROWTH_BYTES, "would grow"), (10, "damaged")])
def test_a_zip_is_held_to_the_size_that_it_states(size, cause):
    data = bytearray(zipped({"nlu.yml": bytes(100_000)}))
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, size)
    with pytest.raises((InvalidInput, TooLarge), match=cause):
        read_bot(bytes(data), "a.zip")


def test_a_very_long_report_ends_with_a_count_of_the_rest():
    bot = read("text,intent\nhi,a\n" + ",a\n" * (MAX_REPORTED + 5), "a.csv")
    assert len(bot.skipped) == MAX_REPORTED + 1
    assert "5 more" in report(replace(bot, skipped=bot.skipped[-1:]))


ODD = [None, "", " ", [], {}, True, -1, 1e99, "\0", "\ud800", "a]\n[b", "???", "{", "@x", ["x"], "é" * 300]


def spoil(value, rng):
    if rng.random() < 0.03:
        return rng.choice(ODD)
    if isinstance(value, dict):
        return {
            rng.choice(["", "\ud800", "a b"]) if rng.random() < 0.01 else k: spoil(v, rng)
            for k, v in value.items()
        }
    return [spoil(item, rng) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", NAMES)
def test_a_spoilt_file_is_refused_or_gives_storable_text_and_rules_that_compile(name):
    rng, text, taken = random.Random(name), (FILES / name).read_text(encoding="utf-8"), 0
    for _ in range(40):
        if name.endswith(".json"):
            spoilt = json.dumps(spoil(json.loads(text), rng))
        else:
            at = rng.randrange(len(text))
            spoilt = text[:at] + rng.choice("[](){}\"':,-\n\0*&") + text[at + rng.randrange(9) :]
        with contextlib.suppress(InvalidInput):
            bot = read(spoilt, name)
            taken += 1
            stored = "".join([bot.rules, report(bot), *(e.text + (e.intent or "") for e in bot.examples)])
            assert b"\0" not in stored.encode()
            try:
                compiled(bot)
            except InvalidInput as error:
                pytest.fail(f"{error.message}\n{spoilt}")
    assert taken


def test_a_rule_file_without_rules_is_an_error():
    with pytest.raises(InvalidInput, match="nothing but comments"):
        read_bot(b"# to do\n", "bot.rules")
