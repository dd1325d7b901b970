import pytest

from rulefuse import Bot
from rulefuse.data.example import Entry, Mark
from rulefuse.errors import InvalidInput
from rulefuse.formats.disk import read_source
from rulefuse.formats.read import read_bot
from rulefuse.formats.write import write_bot
from tests.support.formats import compiled, entities, fixture, marked, matches, pairs, read, report, zipped


def nlu(**blocks):
    """`intent_greet=["hi"]` is the intent greet with one example."""
    text = "nlu:\n"
    for key, items in blocks.items():
        kind, name = key.split("_", 1)
        text += f"- {kind}: {name}\n  examples: |\n" + "".join(f"    - {item}\n" for item in items)
    return text


def test_yaml_keeps_every_example_as_text_under_its_full_intent():
    bot = fixture("nlu.yml")
    assert pairs(bot) == [
        ("yes", "affirm"),
        ("007", "affirm"),
        ("no", "no"),
        ("not today, thanks", "no"),
        ("a large café crème please", "order"),
        ("one flat white", "order"),
        ("a big mocha", "order"),
        ("when do you open?", "faq/opening_hours"),
        ("who won the match", "out_of_scope"),
    ]
    assert report(bot) == "line 10: An example's metadata is not kept, here and below."


@pytest.mark.parametrize("name", ["nlu.yml", "nlu.md", "rasa.json"])
def test_marks_lookups_synonyms_and_regexes_still_fill_slots(name):
    bot = fixture(name)
    assert entities(bot, "an espresso with 123456") == {("drink", "espresso"), ("voucher", "123456")}
    assert entities(bot, "Milky coffee") == entities(bot, "flat white") == {("drink", "latte")}
    assert entities(bot, "call 1234567") == set()
    assert ("drink", "café crème") in marked(bot)


def test_markdown_ignores_comments_and_reports_a_lookup_in_another_file():
    bot = fixture("nlu.md")
    assert [text for text, _ in pairs(bot)] == ["a café crème please", "one flat white", "when do you open?"]
    assert "line 17: The lookup 'syrup' is in another file" in report(bot)


def test_a_regex_named_after_an_intent_hints_and_is_no_entity():
    bot = fixture("nlu.yml")
    assert matches(bot, "yeaaah") == [("affirm", "hint")]
    assert entities(bot, "yeaaah") == set()


@pytest.mark.parametrize("regex", ["[A-Z]{3}", r"\w+", ".*", r"(a)\1", "(("])
def test_a_regex_that_floods_or_does_not_convert_is_reported_with_its_line(regex):
    bot = read(nlu(regex_code=[regex, r"x\d+"]))
    assert "line 4: The regex" in report(bot)
    assert entities(bot, "the code is x12") == {("code", "x12")}


def test_more_regexes_than_one_rule_holds_all_count():
    bot = read(nlu(regex_code=[rf"{letter}\d+ {letter}\w+" for letter in "abcdefghijkl"]))
    assert entities(bot, "l5 lx") == {("code", "l5 lx")}


def test_the_marks_of_test_examples_stay_out_of_the_lists():
    tests = "- intent: go\n  metadata: {rulefuse: {test: true}}\n  examples: |\n    - to [Rome](goal)\n"
    bot = read(nlu(intent_go=["to [Oslo](goal)"]) + tests)
    assert bot.lists == {"goal": [Entry("Oslo")]}
    assert [example.entities for example in bot.examples if example.test] == [(Mark("goal", 3, 7),)]


def test_lists_only_suggest_an_entity_and_patterns_decide():
    bot = read(nlu(intent_go=["to [Oslo](goal)", "[Ada](who)'s turn"], regex_code=[r"x\d+"]))
    assert {(rule.mode, rule.pattern) for rule in compiled(bot).rules} == {
        ("lookup", "(?<goal> @goal)"),
        ("lookup", "(?<who> @who)"),
        ("entity", "(?<code> @code_regex)"),
    }
    assert bot.lists == {"goal": [Entry("Oslo")], "who": [Entry("Ada")]}


CONFIG = """language: en
pipeline:
- name: DucklingEntityExtractor
  locale: en_GB
  timezone: Europe/London
  dimensions: [time, amount-of-money, number, distance]
"""


def test_a_project_folder_gives_ducklings_dimensions_and_names_what_nothing_fills(tmp_path):
    files = {
        "data/nlu.yml": nlu(intent_pay=["pay [Ada](payee) [the lot](amount-of-money)"]),
        "config.yml": CONFIG,
        "domain/main.yml": "entities:\n- time\n- distance\n- payee:\n    roles: [to]\n- account\n",
        "credentials.yml": "token: secret",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    data, name = read_source(tmp_path)
    bot = read_bot(data, name)
    assert entities(bot, "£5 tomorrow") == {("amount-of-money", "£5"), ("time", "tomorrow")}
    assert entities(bot, "just 5") == {("number", "5")}
    assert (bot.language, bot.settings) == ("en-GB", {"timezone": "Europe/London"})
    assert bot.unfilled_entities == ["distance", "account"] and "nothing will fill" in report(bot)
    assert b"credentials" not in data


def test_a_broken_domain_does_not_cost_the_examples():
    bot = read_bot(zipped({"nlu.yml": nlu(intent_a=["hi"]), "domain.yml": "entities: {a: b}"}), "bot.zip")
    assert pairs(bot) == [("hi", "a")] and "domain.yml, the file: It was not read" in report(bot)


def test_marks_keep_their_value_role_and_group():
    bot = read(nlu(intent_go=['to [NYC]{"entity": "city", "role": "goal", "group": 1, "value": "New York"}']))
    assert bot.examples[0].entities == (Mark("city", 3, 6, "New York", "goal", "1"),)
    assert bot.skipped == []


def test_a_list_never_hides_the_built_in_number():
    bot = read(nlu(lookup_number=["dozen"]))
    assert "number" not in bot.lists
    assert entities(bot, "a dozen") == {("number", "dozen")}


def test_entries_that_no_list_can_hold_are_reported():
    bot = read(nlu(lookup_x=["???", "word " * 101, "fine"], intent_a=[f"[{'word ' * 101}](x)"]))
    assert bot.lists == {"x": [Entry("fine")]}
    assert len(bot.skipped) == 3 and len(bot.examples) == 1


def test_a_synonym_of_no_entity_is_kept_and_reported():
    bot = read(nlu(synonym_latte=["milky"]))
    assert bot.lists == {"unused_synonyms": [Entry("latte", ("milky",))]}
    assert "latte" in report(bot)


def test_several_documents_and_aliases_are_read():
    bot = read(
        f"{nlu(intent_a=['one'])}---\nnlu:\n- &b {{intent: b, examples: [two]}}\n- {{<<: *b, intent: c}}"
    )
    assert pairs(bot) == [("one", "a"), ("two", "b"), ("two", "c")]


def test_typos_are_reported_by_line_and_the_rest_is_taken():
    bot = read(nlu(intent_a=["[x]{entity: y}", ""]) + "    no dash\n- intent: b\n- intnet: c\n")
    assert pairs(bot) == [("x", "a")]
    assert [skipped.place for skipped in bot.skipped] == [f"line {n}" for n in range(4, 9)]


def test_a_second_nlu_key_is_refused_rather_than_lost():
    with pytest.raises(InvalidInput, match="line 5: the key 'nlu' is given twice"):
        read(nlu(intent_a=["one"]) + nlu(intent_b=["two"]))


def test_a_zipped_project_joins_synonyms_to_examples_in_other_files():
    files = {
        "bot/data/nlu.yml": nlu(intent_order=["one [latte](drink)"]),
        "bot/data/synonyms.yml": nlu(synonym_latte=["milky"], regex_bad=["(("]),
        "bot/domain.yml": "intents: [order]",
    }
    bot = read_bot(zipped(files), "bot.zip")
    assert entities(bot, "milky") == {("drink", "latte")}
    assert [skipped.place for skipped in bot.skipped] == ["domain.yml", "data/synonyms.yml, line 7"]


def test_the_address_of_an_nlu_server_in_a_zipped_project_is_not_training_data():
    files = {"data/nlu.yml": nlu(intent_greet=["hi"]), "endpoints.yml": "nlu:\n  # ours\n  url: http://a\n"}
    assert pairs(read_bot(zipped(files), "bot.zip")) == [("hi", "greet")]


@pytest.mark.parametrize(
    ("examples", "cause"),
    [
        (">\n    - hi\n    - hello\n", "joins the lines"),
        ("|\n    - hi\n    - intent: bye\n      examples: |\n        - ciao\n", "line 6: .* indented"),
    ],
)
def test_a_typo_in_the_layout_that_would_make_wrong_examples_is_refused(examples, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(f"nlu:\n- intent: greet\n  examples: {examples}")


def test_a_listed_example_that_yaml_splits_at_its_colon_is_reported_with_the_remedy():
    bot = read("nlu:\n- intent: a\n  examples:\n  - hi\n  - note: buy milk\n")
    assert pairs(bot) == [("hi", "a")] and "line 5: YAML reads a colon" in report(bot)


def test_a_zipped_project_gives_only_what_rasa_trains_on():
    nlu = "nlu:\n- intent: greet\n  examples: |\n    - {}\n"
    files = {
        "data/nlu.yml": nlu.format("hallo"),
        "train_test_split/test_data.yml": nlu.format("moin"),
        "config.yml": "language: de\npolicies:\n- name: RulePolicy\n",
    }
    bot = read_bot(zipped(files), "bot.zip")
    assert (pairs(bot), bot.language) == ([("hallo", "greet")], "de")
    assert "test_data.yml: It is outside data/" in report(bot)


def test_a_lone_file_that_marks_ducklings_money_gets_the_built_in_value(tmp_path):
    file = tmp_path / "nlu.yml"
    file.write_text("nlu:\n- intent: pay\n  examples: |\n    - pay my [balance](amount-of-money)\n")
    for bot in Bot.load(file), Bot(read_bot(write_bot(Bot.load(file).contents, "rasa"), "again.yml")):
        [amount] = bot.classify("pay $50 of my balance").entities
        assert (amount.name, amount.resolved["value"]) == ("amount-of-money", 50)
