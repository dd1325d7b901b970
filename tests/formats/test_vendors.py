import json

import pytest

from rulefuse.data.example import Entry, Example, Mark
from rulefuse.errors import InvalidInput
from rulefuse.formats.read import read_bot
from rulefuse.patterns import Source
from tests.support.formats import FILES, entities, fixture, marked, matches, pairs, read, report, zipped


def test_luis_none_is_out_of_scope_and_offsets_count_utf16():
    bot = fixture("luis.json")
    assert pairs(bot) == [("🎉 a trip with ada", "Book trip"), ("who won the match", None)]
    assert marked(bot) == [("Guest", "ada")]
    assert entities(bot, "tomorrow") == {("datetimeV2", "tomorrow")}
    assert entities(bot, "bk1234 to ZRH") == {("Booking_code", "bk1234"), ("City", "Zürich")}
    assert all(name in report(bot) for name in ("travel", "Unused", "Booking code"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("please reserve tickets from oslo to zrh?", [("Book trip", "decide")]),
        ("book a ticket from oslo to zrh", [("Book trip", "decide")]),
        ("never book a ticket from oslo to zrh", []),
        ("book a ticket from oslo to zrh, no wait", []),
        ("book a ticket from oslo to mars", []),
        ("find the guide to the fjords", [("Guide", "decide")]),
        ("travel with anyone at all", [("Book trip", "hint")]),
        ("the weather", []),
    ],
)
def test_luis_patterns_are_anchored_and_decide_only_on_what_they_know(text, expected):
    assert matches(fixture("luis.json"), text)[:1] == expected


def test_luis_patterns_capture_roles_and_report_those_that_cannot_be_rules():
    bot = fixture("luis.json")
    assert entities(bot, "book ticket from oslo to zrh", "Book trip") >= {("From", "Oslo"), ("To", "Zürich")}
    assert "patterns[3]" in report(bot) and "patterns[4]" in report(bot)


def test_a_possessive_after_a_slot_matches():
    app = {
        "luis_schema_version": "3.0.0",
        "closedLists": [{"name": "Who", "subLists": [{"canonicalForm": "E1", "list": ["Ada King"]}]}],
        "patterns": [{"pattern": "who is {Who}['s] boss", "intent": "a] [b"}],
    }
    bot = read(json.dumps(app))
    assert matches(bot, "who is Ada King’s boss") == [("a] [b", "decide")]
    assert entities(bot, "Ada King's") == {("Who", "E1")}


def test_clu_keeps_its_test_set_apart():
    assert fixture("clu.json").examples == [
        Example("🎉 one café crème", "Order", entities=(Mark("Drink", 6, 16),)),
        Example("a tea please", "Order", test=True),
        Example("who won the match", None),
    ]


@pytest.mark.parametrize("name", ["clu.json", "watson.json"])
def test_lists_patterns_and_out_of_scope_examples_are_taken(name):
    bot = fixture(name)
    assert {value for _, value in entities(bot, "milky coffee 123456")} == {"latte", "123456"}
    assert [text for _, text in marked(bot)] == ["café crème"]
    assert pairs(bot)[-1] == ("who won the match", None)


def test_watsons_entity_csv_is_not_taken_for_examples():
    bot = read("drink,latte,milky coffee,flat white\ndrink,tea\nvoucher,code,/\\d{6}/\n", "export.csv")
    assert bot.examples == []
    assert bot.lists == {"drink": [Entry("latte", ("milky coffee", "flat white")), Entry("tea")]}
    assert entities(bot, "123456") == {("voucher", "123456")}


@pytest.mark.parametrize(
    "rows",
    [
        "city,Boston\ncity,Rio de Janeiro\ncity,Oslo\n",
        "size,small\nsize,large\ntopping,ham\ntopping,extra cheese\n",
        "city,New York\ncolor,red\n",
        "city,Boston\ncity,New York,NYC\ncity,Oslo\n",
        "城市,北京\n城市,旧金山\n颜色,红色\n",
    ],
)
def test_names_beside_short_values_are_refused_until_their_kind_is_given(rows):
    with pytest.raises(InvalidInput, match="`entity,value`"):
        read(rows, "export.csv")
    name, value = rows.split("\n")[0].split(",")
    for bot in (
        read(rows, "entities.csv"),
        read("entity,value\n" + rows, "export.csv"),
        read("Entity Name,Entity Value\n" + rows, "export.csv"),
    ):
        assert (bot.examples, bot.lists[name][0]) == ([], Entry(value))
    for bot in (read("intent,text\n" + rows, "a.csv"), read(rows, "a.csv", text_column=2, intent_column=1)):
        assert pairs(bot)[0] == (value, name)


def test_one_pattern_shows_that_short_rows_are_entities():
    bot = read("city,Boston\ncity,Oslo\ncity,Rome\nvoucher,code,/\\d{6}/\n", "export.csv")
    assert entities(bot, "Oslo 123456") == {("city", "Oslo"), ("voucher", "123456")}


def test_snips_slots_are_marks_and_their_types_are_lookups():
    bot = fixture("snips.json")
    assert marked(bot) == [("origin", "Zürich"), ("destination", "Oslo"), ("people", "2")]
    assert bot.rules.splitlines() == [
        "lookup: (?<origin> @city)",
        "lookup: (?<destination> @city)",
        "lookup: (?<people> @number)",
    ]
    text = (FILES / "snips.json").read_text(encoding="utf-8")
    assert read(text.replace("true", "false")).lists["city"][0] == Entry("New York")


def test_a_watson_actions_skill_names_its_intents_by_their_titles():
    names = [f"action_{n}_intent_{n}" for n in range(3)]
    skill = {
        "intents": [{"intent": name, "examples": [{"text": "hi"}]} for name in names],
        "actions": [{"title": t, "condition": {"intent": n}} for t, n in zip("ABB", names, strict=True)],
    }
    bot = read(json.dumps({"workspace": skill}))
    assert [intent for _, intent in pairs(bot)] == ["A", f"B ({names[1]})", f"B ({names[2]})"]


@pytest.mark.parametrize("name", ["bot.lu", "alexa.json", "nlpjs.json"])
def test_plain_samples_are_examples_and_those_with_slots_are_rules(name):
    bot = fixture(name)
    assert {("a café please", "Order"), ("who won the match", None)} <= set(pairs(bot))
    assert matches(bot, "bring me a milky coffee")[0] == ("Order", "decide")
    assert entities(bot, "bring me a milky coffee", "Order") == {("drink", "latte")}


def test_lu_labels_become_marks_and_the_rest_is_accounted_for():
    bot = fixture("bot.lu")
    assert marked(bot) == [("drink", "tea"), ("guest", "Ada"), ("size", "big")]
    assert entities(bot, "huge, 2nd, 123456") == {
        ("size", "large"),
        ("ordinal", "2nd"),
        ("voucher", "123456"),
    }
    assert (bot.language, len(bot.examples)) == ("en-US", 4)
    assert [s.place for s in bot.skipped] == ["line 8", "line 12"]


def test_dialogflow_cx_gives_marks_types_and_only_live_intents():
    def phrases(*parts):
        return {"trainingPhrases": [{"parts": list(parts)}]}

    parameters = [{"id": "drink", "entityType": "@drinks"}, {"id": "when", "entityType": "@sys.date"}]
    files = {
        "agent.json": {"defaultLanguageCode": "en"},
        "intents/order/order.json": {"displayName": "order", "parameters": parameters},
        "intents/order/trainingPhrases/en.json": phrases(
            {"text": "tea", "parameterId": "drink"}, {"text": " "}, {"text": "today", "parameterId": "when"}
        ),
        "intents/order/trainingPhrases/de.json": phrases({"text": "einen Tee"}),
        "intents/old/old.json": {"displayName": "old", "priority": -1},
        "intents/old/trainingPhrases/en.json": phrases({"text": "a fax"}),
        "intents/no/no.json": {"displayName": "Default Negative Intent", "isFallback": True},
        "intents/no/trainingPhrases/en.json": phrases({"text": "who won"}),
        "entityTypes/drinks/drinks.json": {"displayName": "drinks", "kind": "KIND_MAP"},
        "entityTypes/drinks/entities/en.json": {"entities": [{"value": "latte", "synonyms": ["milky"]}]},
    }
    bot = read_bot(zipped({name: json.dumps(content) for name, content in files.items()}), "agent.zip")
    assert set(pairs(bot)) == {("tea today", "order"), ("who won", None)}
    assert entities(bot, "milky on 3 May") >= {("drink", "latte")} and "(?<when> @date)" in bot.rules
    assert "switched off" in report(bot) and "in 'de'" in report(bot)


def says(*phrases):
    return [{"data": [{"text": p}] if isinstance(p, str) else p} for p in phrases]


def agent(rename=str):
    tea = [
        {"text": "a", "meta": "@sys.ignore"},
        {"text": " "},
        {"text": "tea", "meta": "@drinks", "alias": "drink"},
    ]
    files = {
        "agent.json": {"language": "en", "supportedLanguages": ["de"]},
        "intents/order_ drink.json": {"name": "order: drink"},
        "intents/order_ drink_usersays_en.json": [
            *says(tea),
            {"data": [{"text": "@drinks:d"}], "isTemplate": True},
        ],
        "intents/order_ drink_usersays_de.json": says("einen Tee"),
        "intents/old.json": {"name": "old", "userSays": says("inline")},
        "intents/Fallback.json": {"name": "Fallback", "fallbackIntent": True},
        "intents/Fallback_usersays_en.json": says("who won the match"),
        "intents/off.json": {"name": "off", "priority": -1, "userSays": says("a fax")},
        "intents/order - fallback.json": {
            "fallbackIntent": True,
            "contexts": ["a"],
            "userSays": says("a tea"),
        },
        "entities/drinks.json": {"name": "drinks"},
        "entities/drinks_entries_en.json": [{"value": "latte", "synonyms": ["latte", "milky coffee"]}],
        "entities/code.json": {"name": "code", "isRegexp": True},
        "entities/code_entries_en.json": [{"value": r"\d{6}", "synonyms": [r"\d{6}"]}],
        "entities/both.json": {"name": "both", "isEnum": True},
        "entities/both_entries_en.json": [{"value": "@drinks:d @code:c"}],
    }
    members = {f"My agent/{rename(name)}": json.dumps(content) for name, content in files.items()}
    return zipped(members | {"__MACOSX/My agent/intents/._old.json": b"\0\5"})


def test_dialogflow_takes_the_default_language_and_reports_the_rest():
    bot = read_bot(agent(), "agent.zip", language="fr")
    assert set(pairs(bot)) == {("a tea", "order: drink"), ("inline", "old"), ("who won the match", None)}
    assert entities(bot, "milky coffee 123456") == {("drink", "latte"), ("code", "123456")}
    assert all(words in report(bot) for words in ("in 'de'", "is a template", "made of other entities"))


def test_dialogflow_takes_the_projects_language_if_it_has_it():
    bot = read_bot(agent(), "agent.zip", language="de-AT")
    assert bot.language == "de"
    assert ("einen Tee", "order: drink") in pairs(bot) and ("a tea", "order: drink") not in pairs(bot)


def test_dialogflow_files_may_end_in_capitals():
    shouted = agent(lambda name: name.replace(".json", ".JSON"))
    assert read_bot(shouted, "agent.zip") == read_bot(agent(), "agent.zip")


def test_dialogflow_names_the_files_that_it_passes_over_or_lacks():
    said = report(read_bot(agent(lambda name: name.replace("Fallback.json", "Fallback.txt")), "agent.zip"))
    assert "Fallback.txt: It is no JSON file" in said and "Fallback.json: The file is missing" in said


@pytest.mark.parametrize("roles", ["hasRoles from, to", "from, to", "from,to usesFeature places"])
def test_a_role_that_an_lu_file_names_alone_belongs_to_its_entity(roles):
    text = f"# Fly\n- to {{@to=Oslo}}\n- leave {{@from}}\n@ list city {roles} =\n- New York:\n  - NYC\n"
    bot = read(text, "a.lu")
    assert marked(bot) == [("to", "Oslo")] and list(bot.lists) == ["city"]
    assert matches(bot, "leave NYC") == [("Fly", "decide")]
    assert ("from", "New York") in entities(bot, "leave NYC", "Fly")


def test_no_placeholder_of_nlpjs_is_left_in_an_example():
    utterances = ["I have @number cats", "from @city_0 to @city_1", "visit %city%", "ask @ada"]
    corpus = {"locale": "en", "data": [{"intent": "a", "utterances": utterances}]}
    bot = read(json.dumps(corpus | {"entities": {"city": {"options": {"Oslo": [], "Rome": []}}}}))
    assert pairs(bot) == [("ask @ada", "a")]
    for text in ("I have two cats", "from Oslo to Rome", "visit Rome"):
        assert matches(bot, text) == [("a", "decide")]


@pytest.mark.parametrize(
    "label", [{"entity": "city", "startPos": 3, "endPos": 6}, {"category": "city", "offset": 3, "length": 4}]
)
def test_a_bare_list_of_luis_or_clu_utterances_keeps_its_marks(label):
    items = [{"text": "to Oslo", "intent": "fly", "entities": [label]}, {"text": "hm", "intent": "None"}]
    bot = read(json.dumps(items))
    assert (pairs(bot), marked(bot)) == ([("to Oslo", "fly"), ("hm", None)], [("city", "Oslo")])


def test_the_csv_of_dialogflow_cx_gives_marks_and_one_language():
    rows = [
        "Intent Display Name,Language,Phrase",
        'order,en,"(two)[@sys.number, count] (teas)[@drink, drink] (hot) please"',
        ",,a coffee",
        ",de,einen Kaffee",
        "Default Negative Intent,en,sing",
    ]
    bot = read("\r\n".join(rows), "intents.csv")
    assert pairs(bot) == [("two teas (hot) please", "order"), ("a coffee", "order"), ("sing", None)]
    assert marked(bot) == [("count", "two"), ("drink", "teas")] and "phrases in 'de'" in report(bot)
    assert read("\n".join(f"note,{row}" for row in rows), "intents.csv").examples == bot.examples
    assert pairs(read("\n".join(rows), "intents.csv", language="de")) == [("einen Kaffee", "order")]


def test_a_phrase_that_locales_share_counts_once():
    files = {"agent.json": {"defaultLanguageCode": "en"}, "intents/hi/hi.json": {"displayName": "hi"}}
    for tag, texts in {"en": ["hello"], "en-au": ["hello", "g'day"], "en-gb": ["hello"]}.items():
        phrases = [{"id": tag, "parts": [{"text": text}]} for text in texts]
        files[f"intents/hi/trainingPhrases/{tag}.json"] = {"trainingPhrases": phrases}
    bot = read_bot(zipped({name: json.dumps(content) for name, content in files.items()}), "agent.zip")
    assert pairs(bot) == [("hello", "hi"), ("g'day", "hi")]


@pytest.mark.parametrize("song_type", ["Songs", "AMAZON.MusicRecording", "AMAZON.SearchQuery"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("play blue sky", {("song", "blue sky")}),
        ("play blue sky by ada king", {("song", "blue sky"), ("artist", "ada king")}),
        ("play blue sky by bo", {("song", "blue sky"), ("artist", "Bo")}),
        ("play red sea by bo please", {("song", "red sea"), ("artist", "Bo")}),
        ("play music by ada king", {("artist", "ada king")}),
        ("play number 3", {("n", "3")}),
    ],
)
def test_alexas_slots_take_any_words_and_one_sample_captures(song_type, text, expected):
    slots = {"song": song_type, "artist": "AMAZON.Musician", "n": "AMAZON.NUMBER"}
    samples = ["play {song}", "play {song} by {artist}", "play {song} by {artist} please", "{artist}"]
    intent = {
        "name": "Play",
        "slots": [{"name": name, "type": kind} for name, kind in slots.items()],
        "samples": [*samples, "play music by {artist}", "play number {n}"],
    }
    values = {"AMAZON.Musician": "Bo"} | ({"Songs": "red sea"} if song_type == "Songs" else {})
    types = [{"name": kind, "values": [{"name": {"value": value}}]} for kind, value in values.items()]
    bot = read(json.dumps({"languageModel": {"intents": [intent], "types": types}}))
    assert ("Play", "hint") in matches(bot, text) and not matches(bot, "what time is it")
    assert entities(bot, text, "Play") == expected


def test_a_slot_takes_values_only_from_the_list_of_its_own_intent():
    def phrase(kind):
        return json.dumps([{"data": [{"text": "from "}, {"text": "Oslo", "alias": "origin", "meta": kind}]}])

    files = {
        "agent.json": '{"language": "en-gb", "defaultTimezone": "Europe/London"}',
        "entities/airport.json": "{}",
        "entities/airport_entries_en-gb.json": '[{"value": "OSL", "synonyms": ["Oslo"]}]',
        "intents/fly_usersays_en-gb.json": phrase("@airport"),
        "intents/drive_usersays_en-gb.json": phrase("@sys.geo-city"),
    }
    bot = read_bot(zipped(files), "agent.zip")
    assert entities(bot, "to oslo", "drive") == {("origin", "Oslo")}
    assert entities(bot, "to oslo", "fly") == {("origin", "OSL")}
    assert bot.stated_settings == {"language": "en-GB", "timezone": "Europe/London"}
    merged = Source().replace("[fly]\nplane\n").merge(bot.rules).renamed({"fly": "flight"})
    assert [rule.only_for for rule in merged.rules() if "@airport" in rule.pattern] == ["flight"]


def test_the_region_is_kept():
    luis = json.loads((FILES / "luis.json").read_text()) | {"culture": "es-mx"}
    assert read(json.dumps(luis)).language == "es-MX"
    assert read((FILES / "alexa.json").read_text(), "en-GB.json").language == "en-GB"


@pytest.mark.parametrize(
    "text",
    [
        "synonym,value,entity\nnyc,New York,city\n",
        "id,Entity,Value,synonym 1,Notes\n1,city,New York,nyc,checked\n",
        "entity,value,synonym,comment\ncity,New York,nyc,checked\n",
    ],
)
def test_the_columns_of_an_entity_table_are_known_by_their_names(text):
    [entry] = read(text, "entities.csv").lists["city"]
    assert (entry.value, entry.synonyms) == ("New York", ("nyc",))


@pytest.mark.parametrize("name", ["CAFÉ", "café.", "cafe\u0301"])
def test_intents_that_differ_only_in_spelling_are_reported(name):
    assert "kept apart from 'café'" in report(read(f"text,intent\na latte,café\na mocha,{name}\n", "a.csv"))
