import csv
import io
import json
import random
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest
import yaml

from rulefuse.data.artifacts import INTENT_MODEL, ModelKey
from rulefuse.data.example import Entry, Example, Mark, in_order
from rulefuse.errors import InvalidInput
from rulefuse.formats.contents import Contents, StoredModel
from rulefuse.formats.folder import from_files, to_files
from rulefuse.formats.read import read_bot
from rulefuse.formats.write import write_bot
from tests.support.formats import FILES, entities, fixture, matches

PIECES = [
    *"'\"=+-@,;|\t\n\r []{}()#:\\",
    *("\r\n", "\x85", "\u2028", "\ufeff", "\x1b", "é", "成", "🎉", "yes", "007", "text", "intent", "null"),
    *("[a](b)", '[a]{"entity": "b"}', "(out of scope)", "out_of_scope", "- ", "## intent:a"),
]
PROJECT = Contents(
    language="de",
    examples=[Example("hi", "greet"), Example("who won", None, test=True)],
    lists={"Stadt": [Entry("Köln", ("cologne",)), Entry("007")], "stadt": []},
    rules="# As written\r\n[greet]\r\n  hi",
    messages=["two\nlines"],
    settings={"threshold": 0.25, "language": "de"},
    models=[
        StoredModel(INTENT_MODEL, {"seed": 1}, {"a/model.onnx": bytes(999)}),
        StoredModel(ModelKey("sequence", "tune"), {}, {"x": b"y"}),
    ],
)


def awkward(rng):
    while not (text := "".join(rng.choices(PIECES, k=rng.randint(1, 4)))).strip():
        pass
    return text


def with_marks(example, rng):
    marks = []
    for _ in range(rng.choice([0, 0, 1, 2])):
        start, end = sorted(rng.choices(range(len(example.text) + 1), k=2))
        value, role = rng.choice([None, awkward(rng)]), rng.choice([None, "to", '}]"'])
        if example.text[start:end].strip():
            marks.append(Mark(rng.choice(["city", "a b:c"]), start, end, value, role))
    return replace(example, entities=in_order(marks))


@pytest.mark.parametrize("format", ["jsonl", "csv", "rasa", "zip"])
def test_an_export_gives_back_exactly_the_same_examples(format):
    rng = random.Random(format)
    for size in [1] * 100 + [2, 3, 10] * 30 + [1000]:
        intents = [None, *filter(str.isprintable, (awkward(rng).strip(), awkward(rng).strip()))]
        examples = [Example(awkward(rng), rng.choice(intents), rng.random() < 0.1) for _ in range(size)]
        examples = [
            replace(e, origin=rng.choice(["written", "written", "traffic", "sample"])) for e in examples
        ]
        if format != "csv":
            examples = [with_marks(example, rng) for example in examples]
        bot = read_bot(write_bot(Contents(examples=examples), format), "export")
        assert sorted(bot.examples, key=repr) == sorted((e.trimmed() for e in examples), key=repr)
        assert bot.skipped == [] or format == "rasa"


def test_a_column_of_other_origins_is_left_out():
    bot = read_bot(b"text,intent,Origin\nfly from Rome,fly,Rome\nhi there,greet,sample\n", "flights.csv")
    assert [example.origin for example in bot.examples] == ["written", "written"]
    assert "'Origin'" in bot.skipped[0].place


def test_json_lines_hold_text_and_intent_and_mark_only_test_examples():
    assert [json.loads(line) for line in write_bot(PROJECT, "jsonl").splitlines()] == [
        {"text": "hi", "intent": "greet"},
        {"text": "who won", "intent": None, "test": True},
    ]


def test_no_csv_cell_starts_as_a_formula():
    risky = ["=1+1", "+1", "-1", "@a", "\t=1", "\r=1", " =1"]
    data = write_bot(Contents(examples=[Example(text, text) for text in risky]), "csv")
    assert list(csv.reader(io.StringIO(data.decode(), newline="")))[1:] == [
        [f"'{text}"] * 2 for text in risky
    ]


def test_rasa_yaml_is_in_rasas_usual_shape_and_keeps_the_lists():
    data = write_bot(replace(PROJECT, examples=[Example("yes", "no"), Example("🎉", "no")]), "rasa")
    assert yaml.safe_load(data)["nlu"][0] == {"intent": "no", "examples": "- yes\n- 🎉\n"}
    assert "  examples: |\n    - yes\n    - 🎉\n" in data.decode()
    assert {"lookup": "Stadt", "examples": "- Köln\n- cologne\n- 007\n"} in yaml.safe_load(data)["nlu"]


RASA = r"""version: "3.1"
nlu:
- intent: fly
  metadata:
    owner: travel
    rank: 2
  examples: |
    - [Oslo]{"entity":"city","role":"from"} to [NYC]{"entity":"city","role":"to","value":"New York"}
    - on [XY12](flight) with [tea][{"entity":"drink","group":"1"},{"entity":"extra"}]
- synonym: New York
  examples: |
    - big apple
- regex: flight
  examples: |
    - XY\d{2}
    - [A-Z]{3}
- lookup: airline
  examples: |
    - Finnair
"""


def test_a_rasa_file_comes_out_as_it_went_in():
    assert write_bot(read_bot(RASA.encode(), "nlu.yml"), "rasa").decode() == RASA


@pytest.mark.parametrize("name", [None, *sorted(path.name for path in FILES.iterdir())])
def test_importing_our_rasa_export_gives_the_same_bot(name):
    bot = fixture(name) if name else PROJECT
    again = read_bot(write_bot(bot, "rasa"), "nlu.yml")
    assert (again.rules, again.lists, set(again.examples)) == (bot.rules, bot.lists, set(bot.examples))


def test_entities_added_to_our_rasa_export_join_its_rules():
    data = write_bot(PROJECT, "rasa").replace(b"nlu:\n", b"nlu:\n- lookup: drink\n  examples: '- tea'\n")
    bot = read_bot(data, "nlu.yml")
    assert matches(bot, "hi") == [("greet", "decide")] and entities(bot, "tea") == {("drink", "tea")}


def test_the_zip_restores_the_whole_project_and_stores_models_as_they_are():
    data = write_bot(PROJECT, "zip")
    assert read_bot(data, "export") == PROJECT == from_files(to_files(PROJECT))
    assert zipfile.ZipFile(io.BytesIO(data)).getinfo("models/0/a/model.onnx").compress_size == 999


def test_a_folder_of_the_first_format_version_still_opens():
    files = {
        "rulefuse.json": b'{"format": "rulefuse", "version": 1, "settings": {"language": "de"}}',
        "bot.rules": b"[greet]\nhi\n",
        "lists.json": b'{"city": ["Oslo", {"value": "Rome", "synonyms": ["roma"]}]}',
        "examples.jsonl": b'\xef\xbb\xbf{"text": "hi", "intent": "a\\nb"}\r\n\r\n',
        "example.jsonl": b"",
    }
    bot = from_files(files)
    assert (bot.language, bot.rules, bot.examples) == ("de", "[greet]\nhi\n", [Example("hi", "a\nb")])
    assert bot.lists == {"city": [Entry("Oslo"), Entry("Rome", ("roma",))]}
    assert [skipped.place for skipped in bot.skipped] == ["example.jsonl"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("rulefuse.json", b'{"format": "rulefuse", "version": 99}', "Upgrade"),
        ("rulefuse.json", b'{"format": "rulefuse", "version": 1, "models": [{"files": ["no"]}]}', "missing"),
        ("examples.jsonl", b'\n{"text": "hi", "intnet": "a"}', 'examples.jsonl: At line 2: "intent"'),
        ("lists.json", b'{"city": [,]}', "lists.json: .* line 1"),
    ],
)
def test_a_fault_in_a_folder_is_refused_with_its_file(name, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        from_files(to_files(PROJECT) | {name: content})


def test_the_bot_and_the_decoder_load_no_heavy_library():
    code = "import sys, rulefuse.formats.contents, rulefuse.formats.decode; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"yaml", "openpyxl", "numpy"}.isdisjoint(loaded.split())
