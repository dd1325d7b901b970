import datetime
import io

import openpyxl
import pytest

from rulefuse.data.example import Entry, Example
from rulefuse.errors import InvalidInput
from rulefuse.formats.read import read_bot
from tests.support.formats import marked, pairs, read, report

PAIRS = [("hi, you", "greet"), ("yes", "greet"), ("a café please", "order"), ("007", "order")]


def table(row, header="", quote='"'):
    quoted = [(f"{quote}{text}{quote}" if "," in text else text, intent) for text, intent in PAIRS]
    return header + "".join(
        row.format(t=text, i=intent, n=n) + "\n" for n, (text, intent) in enumerate(quoted)
    )


SAME_TABLE = {
    "plain": table("{t},{i}", "text,intent\n"),
    "no header": table("{t},{i}"),
    "no header, intent first": table("{i},{t}"),
    "slots beside": table("{i},{t},,slot {n}", "RequestType,Utterance,Room,Device\n"),
    "own names": table("{i},{n},{t}", "Intent Name,Utterance ID,User Utterances\n"),
    "german": table("{t};{i}", "Frage;Kategorie\n", quote=""),
    "finnish": table("{t},{i}", "Kysymys,Aihe\n"),
    "a category beside": table("{t},{i},all", "Utterance,Intent Name,Category\n"),
    "pandas": '{"text": {"0": "hi, you", "1": "yes", "2": "a café please", "5": "007"}, '
    '"intent": {"0": "greet", "1": "greet", "2": "order", "5": "order"}}',
    "a type beside": table("{t},text,{i}", "message,message type,intent\n"),
    "korean": table("{t},{i}", "질문,의도\n"),
    "intent ids": table("{t},{i}", "text,intent_id\n"),
    "the bot's words beside": table("{i},{t},sure thing {n}", "intent,user says,bot message\n"),
    "merged cells": 'intent,example\ngreet,"hi, you"\n,yes\norder,a café please\n,007\n',
    "json by intent": '{"greet": ["hi, you", "yes"], "order": ["a café please", "007"]}',
    "json groups of objects": '[{"intent": "greet", "examples": [{"text": "hi, you"}, {"text": "yes"}]},'
    '{"intent": "order", "examples": [{"text": "a café please"}, {"text": "007"}]}]',
    "semicolons, no header": table("{t};{i}", quote=""),
    "tabs, no header": table("{t}\t{i}", quote=""),
    "declared separator": table("{t}|{i}", "sep=|\ntext|intent\n"),
    "titles": table("{t};{i}", "Texts, with intents;\nExported;2024-01-01\n;\nTEXT;Intent\n"),
    "blank rows and spaces": table(" {t}, {i} ,\n,,\n", "\n text , intent \n"),
    "predictions beside": table("{t},x,{i}", "text,predicted intent,true intent\n"),
    "numbered label beside": table("{t},{n},{i}", "text,label,label_text\n"),
    "json lines": table('{{"label": " {i}", "sentence": "{t}"}}', quote=""),
    "json array": "[" + table('{{"text": "{t}", "intent": "{i}"}},', quote="")[:-2] + "]",
    "json groups": '[{"intent": "greet", "examples": ["hi, you", "yes"]},'
    '{"intent": "order", "examples": ["a café please", "007"]}]',
    "lists in cells": 'Intent,Training Phrases\ngreet,"hi, you|yes"\norder,a café please | 007\n',
    "literal lists": """tag,patterns,responses\ngreet,"['hi, you', 'yes']",['Hello']\n"""
    """order,"[""a café please"", '007',]",[]\n""",
    "a name beside a list": 'name,questions,answer\ngreet,"hi, you; yes",Hi\norder,a café please;007,Ok\n',
    "json under one key": '{"name": "x", "tags": [{"id": 1}], "rows": [{"intent": "greet", "questions": '
    '["hi, you", "yes"]}, {"intent": "order", "questions": ["a café please", "007"]}]}',
    "json columns": '{"text": ["hi, you", "yes", "a café please", "007"], '
    '"label": [["greet"], ["greet"], ["order"], ["order"]]}',
    "json objects by intent": '{"intents": {"greet": {"patterns": ["hi, you", "yes"], "responses": ["Hi"]}, '
    '"order": {"patterns": ["a café please", "007"]}}}',
    "json with a list as its text": '[{"intent": "greet", "text": ["hi, you", "yes"]}, '
    '{"intent": "order", "text": ["a café please", "007"]}]',
    "dashed lines in cells": 'intent,examples\ngreet,"- hi, you|- yes"\norder,- a café please|- 007\n',
    "markdown": table("| {t} | {i} |", "| text | intent |\n|:---|---|\n", quote=""),
}


@pytest.mark.parametrize("shape", SAME_TABLE)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_table_reads_the_same_however_it_is_kept(shape, encoding, end):
    bot = read_bot(SAME_TABLE[shape].replace("\n", end).encode(encoding), "upload")
    assert sorted(pairs(bot)) == sorted(PAIRS)


UNSURE = {
    "no header, more columns": table("{n},2024-01-0{n},{t},en,{i}"),
    "a program's names": table("{n},{t},{i}", ",0,1\n"),
    "a type": table("{t},{i}", "message,type\n"),
    "one known name": table("{t},{i}", "utterance,goal\n"),
    "column for each intent": 'greet,order\n"hi, you",a café please\nyes,007\n',
    "unknown names": table("{t},{i}", "Ügyfél,Szándék\n"),
    "an answer beside": table("{t},{i},at {n} it is.", "question,goal,answer\n"),
    "json": table('{{"q": "{t}", "a": "{i}"}}', quote=""),
}


@pytest.mark.parametrize("shape", UNSURE)
def test_a_table_that_could_be_mistaken_is_refused_with_a_choice_that_reads_it(shape):
    with pytest.raises(InvalidInput, match="The likeliest") as refusal:
        read(UNSURE[shape])
    details = refusal.value.details
    assert any("yes" in row for row in details["rows"])
    assert sorted(pairs(read(UNSURE[shape], **details["suggestion"]))) == sorted(PAIRS)


@pytest.mark.parametrize(
    "text",
    [
        "session,question,answer\n1,when is it,At nine.\n2,what time is it on,At nine.\n3,and where,Here.",
        "nr,intent_text,script\n1,pay my bill,main\n2,stop my plan,main\n3,move it,main",
        "id,intent_text,class,script\n1,pay my bill,,main\n2,stop my plan,,main",
    ],
)
def test_texts_beside_something_that_is_no_intent_are_taken_only_on_request(text):
    with pytest.raises(InvalidInput) as refusal:
        read(text, "a.csv")
    bot = read(text, "a.csv", **refusal.value.details["suggestion"])
    assert (bot.examples, len(bot.messages)) == ([], text.count("\n"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            '[{"text": ["hi", "you"], "label": "a"}, {"text": ["hey", "there"], "label": "a"}]',
            "texts are lists",
        ),
        ("text,labels\nfly me,book\nhi and fly me,greet; book", "several intents, as at line 3"),
        ('{"questions": ["when is it"], "answers": ["at nine"]}', "not named as intents"),
        ("type,message\nuser,hi you\nbot,hello there\nuser,when is it\nbot,at nine", "one of intents"),
    ],
)
def test_what_only_resembles_examples_is_refused(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(text)


def test_numbers_that_repeat_are_suggested_as_intents():
    text = "where is my parcel,0\nhas it left yet,0\nhello to you,1\nhi there you,1\n"
    with pytest.raises(InvalidInput) as refusal:
        read(text, "a.csv")
    assert refusal.value.details["suggestion"] == {"text_column": "1", "intent_column": "2", "header": False}


def test_a_file_that_gives_texts_several_intents_says_so():
    with pytest.raises(InvalidInput, match="several intents, as at line 2"):
        read('{"text": "a", "intents": ["x"]}\n{"text": "b", "intents": ["x", "y"]}')


@pytest.mark.parametrize("first", ["hi, I lost my card", "quick question, wrong category"])
def test_a_txt_file_is_messages_commas_or_not(first):
    lines = [first, "hi, where is my order", "ok, send a message", "ok, thank you very much"]
    assert read("\n".join(lines), "log.txt").messages == lines


def test_examples_that_speak_of_messages_and_labels_are_not_a_header():
    rows = [("send a message", "send"), ("write to Ada", "send"), ("label this message", "add_label")]
    assert pairs(read("".join(f"{text},{intent}\n" for text, intent in rows), "a.csv")) == rows


@pytest.mark.parametrize("first", [("question", "greet"), ("my message", "add_label")])
def test_a_first_example_that_sounds_like_a_header_is_kept(first):
    rows = [first, ("mark that mail", "add_label"), ("hi there", "greet"), ("hello you", "greet")]
    assert pairs(read("".join(f"{text},{intent}\n" for text, intent in rows), "a.csv")) == rows


@pytest.mark.parametrize(
    "text",
    [
        "greet,track,bye\nhello,where is my parcel,see you later\nhi,has it left,bye\nhey,track it,so long",
        "greet,track\nhello,where is my parcel\nhi,has it left\n,track it",
        "greet,question,bye\nhello,can i ask something,see you later\nhi,what is this,bye",
        "yes,no,track\nyep,no way,where is it\nsure,nope,has it left",
    ],
)
def test_a_column_for_each_intent_is_the_likeliest_beside_one_of_single_words(text):
    with pytest.raises(InvalidInput) as refusal:
        read(text, "a.csv")
    assert refusal.value.details["suggestion"] == {"intent_column": "*", "header": True}


def test_a_column_for_each_intent_is_read_once_it_is_confirmed():
    text = "问候,再见,点餐\n你好,拜拜,我要披萨\n早上好,回头见,来杯咖啡\n您好,,点菜\n"
    with pytest.raises(InvalidInput) as refusal:
        read(text, "a.csv")
    bot = read(text, "a.csv", **refusal.value.details["suggestion"])
    assert len(bot.examples) == 8 and ("点菜", "点餐") in pairs(bot)


def test_several_numbered_text_columns_are_all_taken():
    bot = read("intent,example 1,example 2\ngreet,hi,hello\nbye,ciao,\n", "a.csv")
    assert pairs(bot) == [("hi", "greet"), ("hello", "greet"), ("ciao", "bye")]


@pytest.mark.parametrize(
    "text",
    [
        "text,label,category\nhi,a,b\n",
        "hi,greet\nciao,bye\n",
        "question,description\nwhen is it,at nine\nwho is it,it is me",
    ],
)
def test_ambiguous_columns_are_refused_with_the_remedy(text):
    with pytest.raises(InvalidInput, match="text_column and intent_column") as refusal:
        read(text, "a.csv")
    assert refusal.value.details["columns"] == text.split("\n")[0].split(",")


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("text,label,category\nhi,a,b\n", {"intent_column": "Category"}),
        ("text,label,category\nhi,a,b\n", {"text_column": "1", "intent_column": 3}),
        ("a title\nfoo,bar\nb,hi\n", {"text_column": "bar", "intent_column": "foo"}),
        ("b,hi\n", {"text_column": "2", "intent_column": "1"}),
        ("b\nhi\n", {"intent_column": "*"}),
        ('{"q": "hi", "x": "b", "y": "c"}', {"text_column": "q", "intent_column": "x"}),
    ],
)
def test_the_caller_names_columns_by_header_or_number(text, columns):
    assert pairs(read(text, "a.csv", **columns)) == [("hi", "b")]


def test_a_column_that_is_not_there_is_named():
    with pytest.raises(InvalidInput, match="No column is named 'lable'"):
        read("text,label\nhi,a\n", "a.csv", intent_column="lable")


def test_every_row_that_is_not_an_example_is_accounted_for():
    long = "x" * 5001
    rows = ["Title", "text,intent", "hi,a", "lost,", ",a", "one, two,a", f"{long},a", f"hi,{long}", "hi,b"]
    bot = read("\n".join(rows), "a.csv")
    assert pairs(bot) == [("hi", "a"), ("hi", "b")]
    assert bot.messages == ["lost"]
    assert [skipped.place for skipped in bot.skipped] == [f"line {n}" for n in (1, 4, 5, 6, 7, 8)]


def test_an_unclosed_quote_is_refused_rather_than_swallowing_rows():
    with pytest.raises(InvalidInput, match="line 3"):
        read('text,intent\nhi,a\n"oops,a\nbye,b\n', "a.csv")


def test_quotes_in_a_tsv_file_may_be_plain_text():
    assert pairs(read('text\tintent\n"hi" you\ta\n', "a.tsv")) == [('"hi" you', "a")]


def test_in_json_a_null_intent_is_out_of_scope_and_a_missing_one_is_unlabelled():
    bot = read('{"text": 7.0, "intent": null, "test": true}\n{"text": "b", "entities": [1, 2]}\n')
    assert (bot.examples, bot.messages) == ([Example("7.0", None, test=True)], ["b"])
    assert "'entities'" in report(bot)


def test_marks_are_kept_under_other_tools_keys():
    mark = '{"label": "count", "start": 0, "end": 3, "value": {"number": 2}}'
    bot = read(f'{{"text": "two teas", "intent": "order", "entities": [{mark}]}}')
    assert marked(bot) == [("count", "two")]


def test_characters_that_cannot_be_stored_are_named_with_their_place():
    with pytest.raises(InvalidInput, match=r"holds no examples.*line 1: .* holds U\+0000.*U\+D800"):
        read('{"text": "a\\u0000", "intent": "a"}\n{"text": "b", "intent": "\\ud800"}\n')


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.txt", "hi, you\n\nbye now\nwhat is this\n"),
        ("log.csv", 'id,message\n1,"hi, you"\n2,bye now\n3,what is this\n'),
        ("log.json", '["hi, you", "bye now", "what is this"]'),
    ],
)
def test_texts_alone_are_unlabelled_messages(name, text):
    bot = read(text, name)
    assert (bot.examples, bot.messages) == ([], ["hi, you", "bye now", "what is this"])


def test_a_workbook_gives_what_its_cells_show_on_every_sheet():
    book = openpyxl.Workbook()
    day = datetime.datetime(2024, 1, 2)
    for row in (
        ["Title"],
        [],
        ["Intent", "Text"],
        *(["a", v] for v in ("no", "007", 7, 42, True, day, "#N/A")),
    ):
        book.active.append(row)
    book.active["B6"].number_format = "000"
    book.create_sheet("Notes").append(["ask the team"])
    more = book.create_sheet("More")
    more.append(["text", "intent"])
    more.append(["hi", "b"])
    book.save(buffer := io.BytesIO())
    bot = read_bot(buffer.getvalue(), "upload")
    assert [text for text, _ in pairs(bot)] == ["no", "007", "007", "42", "TRUE", "2024-01-02", "hi"]
    assert [s.place for s in bot.skipped] == [
        "sheet 'Sheet', row 1",
        "sheet 'Sheet', row 10",
        "sheet 'Notes'",
    ]


def test_a_first_row_that_may_be_a_header_is_never_taken_silently():
    text = "bye,leave\n" + table("{t},{i}")
    with pytest.raises(InvalidInput, match="may be a header"):
        read(text, "a.csv")
    assert pairs(read(text, "a.csv", header=False)) == [("bye", "leave"), *PAIRS]
    bot = read(text, "a.csv", text_column=1, intent_column=2)
    assert pairs(bot) == PAIRS and "header=false" in report(bot)
    assert pairs(read("Are you there?,Presence\n" + table("{t},{i}")))[1:] == PAIRS


def test_an_example_further_down_is_not_the_header_of_those_below_it():
    assert pairs(read(table("{t},{i}") + "question,topic\n", "a.csv")) == [*PAIRS, ("question", "topic")]


@pytest.mark.parametrize("name", ["comment", "Language", "status", "user"])
def test_what_a_log_keeps_beside_its_texts_is_no_intent(name):
    bot = read(table("{t},{i}", f"text,{name}\n"), "a.csv")
    assert (bot.examples, bot.messages) == ([], [text for text, _ in PAIRS])


@pytest.mark.parametrize(
    ("header", "row", "split"),
    [
        ("text,intent,comment\n", "{t},{i},", "well, hello,greet,\n"),
        ("id,intent,text\n", "{n},{i},{t}", "9,greet,well, hello\n"),
    ],
)
def test_a_text_split_by_a_bare_comma_is_reported_and_not_taken_in_part(header, row, split):
    bot = read(table(row, header) + split, "a.csv")
    assert pairs(bot) == PAIRS and "4 cells, not 3" in report(bot)


def test_a_lone_row_without_an_intent_does_not_get_the_one_above():
    bot = read("intent,text\ngreet,hi\n,lost\nbye,ciao\n", "a.csv")
    assert (pairs(bot), bot.messages) == ([("hi", "greet"), ("ciao", "bye")], ["lost"])


@pytest.mark.parametrize(
    "text",
    [
        "greet,hello,hi there,good day\nbye,see you,bye now,so long\norder,a pizza,two colas,one tea\n",
        "greet,hi,ok\ngreet,hello you,check\nbye,bye now,ok\nbye,see you\n",
        "greet,hello,hi there,good day\nbye,see you,bye now,so long\norder,a pizza,,one tea\n",
        "Kunde,Ziel,Notiz\nwo ist mein Paket,paket,eilig\nhallo du da,gruss,\n",
        "where is my parcel,2024-01-01\nhas it left yet,2024-01-01\nok thank you so much,2024-01-02\n",
    ],
    ids=["a row for each intent", "like Watson's entities", "with a gap", "with a note", "a log by day"],
)
def test_a_table_that_only_resembles_another_layout_is_refused(text):
    with pytest.raises(InvalidInput, match="text_column and intent_column"):
        read(text, "a.csv")


def test_in_a_workbook_a_note_beside_a_row_does_not_cost_the_example():
    book = openpyxl.Workbook()
    for row in (["intent", "text", "test"], ["greet", "hi", "x", "ask Ada"]):
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    assert read_bot(buffer.getvalue(), "a.xlsx").examples == [Example("hi", "greet", test=True)]


def test_two_stray_quotes_in_a_tsv_do_not_join_its_rows():
    table = 'text\tintent\n"hello\tgreet\ngood day\tgreet\na screen of 13"\tbuy\na new laptop\tbuy\n'
    texts = [example.text for example in read_bot(table.encode(), "a.tsv").examples]
    assert texts == ['"hello', "good day", 'a screen of 13"', "a new laptop"]


@pytest.mark.parametrize(
    "text",
    [
        "yes,no\nyeah,nope\nsure,nah\n",
        "yes,no\nyeah,nope\nsure,no\nyep,never\n",
        "yes,no\nyeah,nope\nsure thing,nah\nof course,no\n",
        "greet,bye\nhi,bye\nhello,goodbye\n",
        "greet,bye\nhi,ciao\nhello,ciao\nhey,later\n",
        "问候,再见\n你好,拜拜\n早上好,再见\n",
    ],
)
def test_two_columns_of_words_that_may_each_be_an_intent_are_refused_with_the_remedy(text):
    with pytest.raises(InvalidInput, match=r"intent_column=\*"):
        read(text, "a.csv")
    header, *rows = (line.split(",") for line in text.splitlines())
    expected = [pair for row in rows for pair in zip(row, header, strict=True)]
    assert pairs(read(text, "a.csv", intent_column="*")) == expected


@pytest.mark.parametrize("step", [1, -1], ids=["text first", "intent first"])
@pytest.mark.parametrize(
    ("header", "text"),
    [
        ("text,intent\n", "yes,yes\nyeah,yes\nno,no\nnope,no"),
        ("text,intent\n", "hi there,greet"),
        ("", "check my balance,balance\naccount balance,balance\nsend money,transfer"),
        ("", "你好,问候\n早上好,问候\n我要一个披萨,点餐"),
        ("", "明日の天気を教えて,weather\n雨が降りますか,weather\n音楽をかけて,music"),
        ("", "พรุ่งนี้ฝนจะตกไหม,weather\nวันนี้อากาศเป็นอย่างไร,weather\nเปิดเพลงหน่อย,music"),
    ],
)
def test_a_few_examples_need_no_help(text, step, header):
    lines = [",".join(line.split(",")[::step]) for line in (header + text).splitlines()]
    assert pairs(read("\n".join(lines), "a.csv")) == [tuple(line.split(",")) for line in text.splitlines()]


@pytest.mark.parametrize(
    ("text", "texts", "said"),
    [
        ('intent,examples\na,"hi\nyo; you"\nb,"bye\nciao"', ["hi", "yo; you", "bye", "ciao"], "was split"),
        ('intent,examples\na,"hi, yo"\nb,"bye, ciao"', ["hi, yo", "bye, ciao"], "Each cell is one example"),
        ("intent,examples\na,hi; yo\na,bye; ciao", ["hi; yo", "bye; ciao"], ""),
        ("intent,text\na,hi; yo\nb,bye; ciao", ["hi; yo", "bye; ciao"], ""),
    ],
)
def test_a_cell_is_split_only_where_it_lists_all_of_an_intents_examples(text, texts, said):
    bot = read(text, "a.csv")
    assert [example.text for example in bot.examples] == texts
    assert said in report(bot) and bool(said) == bool(bot.skipped)


def test_a_workbooks_sheets_of_tests_and_entities_give_no_training_examples():
    book = openpyxl.Workbook()
    for title, rows in {
        "Train": ["text,intent", "hi there,greet"],
        "Test": ["text,intent", "hello,greet"],
        "Entities": ["city,Oslo", "city,Rome"],
        "More": ["Entity,Value,Synonyms", "size,big,large"],
        "Unclear": ["color,red", "color,blue"],
        "Refund": ["Utterance", "money back please"],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row.split(","))
    book.save(buffer := io.BytesIO())
    bot = read_bot(buffer.getvalue(), "a.xlsx")
    assert bot.examples == [Example("hi there", "greet"), Example("hello", "greet", test=True)]
    assert bot.lists == {"city": [Entry("Oslo"), Entry("Rome")], "size": [Entry("big", ("large",))]}
    assert "sheet 'Unclear': No header says" in report(bot)
    assert bot.messages == ["money back please"]
    assert "sheet 'Refund': It has no column of intents" in report(bot)


def test_a_csv_file_whose_lines_a_spreadsheet_kept_in_one_cell_is_split_again():
    lines = table("{t},{i}", "text,intent\n").replace('"', '""').splitlines()
    assert pairs(read("".join(f'"{line}"\r\n' for line in lines), "a.csv")) == PAIRS
