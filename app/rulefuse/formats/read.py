"""Tells a file's format from its content, and hands it to that format's reader."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath

from rulefuse.data.artifacts import Files
from rulefuse.errors import InvalidInput
from rulefuse.formats import archive, folder
from rulefuse.formats.contents import Contents
from rulefuse.formats.decode import decode
from rulefuse.formats.documents import Node, lines, parse_json, parse_json_lines
from rulefuse.formats.draft import Draft, rule_file, shown
from rulefuse.formats.tables import rows as tables
from rulefuse.formats.tables import sheets
from rulefuse.formats.tables.columns import Choice, is_header
from rulefuse.formats.vendors import azure, dialogflow, rasa, rasa_section, snips, watson
from rulefuse.formats.vendors.entities import add_entities
from rulefuse.formats.vendors.rulebook import Rulebook
from rulefuse.formats.vendors.templates import add_templates

_KNOWN = (
    "Rulefuse reads Rasa's YAML, Markdown and JSON, a Dialogflow ES zip, the JSON of LUIS, CLU, Watson and "
    "Snips, CSV, TSV, XLSX, JSON Lines, a rule file, a .txt file of messages, and its own zip."
)
_JSON_START = re.compile(r"""\s*(?:\{\s*["'}]|\[\s*(?:[{\[]|\]\s*\Z|"[^\n]*?"\s*,))""")
_RULES_START = re.compile(r"\[.+\]$|@[\w-]+\s*=|entity:|lookup:")
_YAML_START = re.compile(
    rf"""---(\s|$)|%YAML|- intent:|["']?(version|nlu|{"|".join(rasa.OTHER_SECTIONS)})["']?:"""
)
# In endpoints.yml, `nlu:` holds a server's address and no list.
_RASA_DATA = re.compile(r'^nlu:(?!(?:\s|#.*)*+\w+:)|"rasa_nlu_data"', re.MULTILINE)
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")


def read_bot(
    data: bytes,
    filename: str,
    *,
    text_column: str | int | None = None,
    intent_column: str | int | None = None,
    language: str | None = None,
) -> Contents:
    """`language` is the project's. It picks among an agent's languages, and says how words are compared."""
    choice = Choice(*(None if name in (None, "") else str(name) for name in (text_column, intent_column)))
    draft = Draft()
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InvalidInput("This is an old Excel file, or one with a password. Save it as .xlsx or .csv.")
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        files = archive.unpack(data)
        if folder.MANIFEST in files:
            return folder.from_files(files)
        _read_zip(draft, files, choice, language)
        return _finish(draft, language)
    text = decode(data)
    if not text.strip():
        raise InvalidInput("The file is empty.")
    draft.format = _text_format(text, _suffix(filename))
    if draft.format == "rules":
        return Contents(format="rules", rules=rule_file(text))
    if draft.format == "table":
        _read_table(draft, text, filename, choice)
    else:
        _read_document(draft, draft.format, text, choice)
    return _finish(draft, language)


def _finish(draft: Draft, language: str | None) -> Contents:
    book = Rulebook(draft, language or draft.language or "en")
    book.add_regexes()
    add_entities(draft, book)
    add_templates(draft, book)
    rules = book.text()
    bot = Contents(draft.format, draft.language, draft.examples, book.lists, rules, draft.messages)
    if draft.own:
        bot = rasa_section.apply(draft, draft.own, bot)
    return replace(bot, skipped=draft.skipped())


def _suffix(filename: str) -> str:
    return PurePosixPath(filename.lower()).suffix


def _text_format(text: str, suffix: str) -> str:
    """The first line decides where it can, and the file's name where it cannot."""
    first = next((line for _, line in lines(text) if line[0] != "#" or rasa.HEADING.match(line)), "")
    if suffix == ".rules":
        return "rules"
    if _JSON_START.match(text[:10_000]):
        return "json"
    if rasa.HEADING.match(first):
        return "rasa-markdown"
    if suffix in _TABLE_SUFFIXES and re.search("[,;\t|]", first):
        return "table"
    if _YAML_START.match(first) or suffix in (".yml", ".yaml"):
        return "rasa-yaml"
    if suffix in (".json", ".jsonl", ".ndjson"):
        return "json"
    if _RULES_START.match(first):
        return "rules"
    if is_header(re.split("[,;\t|]", first[:1000]), Choice()):
        return "table"
    if rasa.HEADING.search(text):
        return "rasa-markdown"
    return "rasa-yaml" if re.search(r"^nlu:[ \t\r]*$", text, re.MULTILINE) else "table"


def _read_document(draft: Draft, format: str, text: str, choice: Choice) -> None:
    if format == "rasa-yaml":
        rasa.read_yaml(draft, text)
    elif format == "rasa-markdown":
        rasa.read_markdown(draft, text)
    elif _is_json_lines(text):
        draft.format = "jsonl"
        tables.read_records(draft, parse_json_lines(text), choice)
    else:
        _read_json(draft, parse_json(text), choice)


def _is_json_lines(text: str) -> bool:
    """Several lines, of which the first is a whole value."""
    first = [line for _, line in islice(lines(text), 2)]
    try:
        return len(first) == 2 and parse_json(first[0]) is not None
    except InvalidInput:
        return False


def _read_json(draft: Draft, root: Node, choice: Choice) -> None:
    values = list(root.value.values()) if isinstance(root.value, dict) else []
    lists = [value for value in values if isinstance(value, list)]
    if "rasa_nlu_data" in root:
        draft.format = "rasa-json"
        rasa.read_json(draft, root)
    elif "luis_schema_version" in root or ("utterances" in root and "culture" in root):
        draft.format = "luis-json"
        azure.read_luis(draft, root)
    elif "assets" in root and "utterances" in root["assets"]:
        draft.format = "azure-clu-json"
        azure.read_clu(draft, root)
    elif watson.is_skill(root):
        draft.format = "watson-json"
        watson.read_json(draft, root)
    elif snips.is_dataset(root):
        draft.format = "snips-json"
        snips.read(draft, root)
    elif isinstance(root.value, list):
        tables.read_records(draft, root, choice)
    elif values and (is_header(list(root.value), choice) or "text" in root) and len(lists) < len(values):
        draft.format = "jsonl"
        tables.read_records(draft, [Node(root.value, "line 1")], choice)
    elif len(values) == 1 and any(
        key in root for key in ("examples", "utterances", "intents", "texts", "data")
    ):
        tables.read_records(draft, root.fields()[0][1], choice)
    elif len(values) > 1 and all(map(_is_texts, values)) and not is_header(list(root.value), choice):
        for intent, texts in root.fields():
            if not texts:
                draft.no_examples(texts.place, intent)
            for text in texts:
                draft.example(text.place, text.raw, intent.strip())
    else:
        raise InvalidInput(f"This JSON file is in no known format. {_KNOWN}")


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _read_table(draft: Draft, text: str, filename: str, choice: Choice) -> None:
    suffix = _suffix(filename)
    delimiter, share = sheets.separator(text, lambda cells: is_header(cells, choice))
    if suffix not in _TABLE_SUFFIXES and choice == Choice() and (share < 0.6 or "\0" in text[:1000]):
        _read_messages(draft, text, suffix)
        return
    # In one column, a quote that a spreadsheet put around a text with a comma must still come off.
    rows = sheets.read_csv(text, delimiter if share else ",")
    if not rows:
        raise InvalidInput("The file is empty.")
    # A spreadsheet that expects another separator shows each line in one cell, and saves it in quotes.
    one_cell = all(len(row.cells) == 1 and "," in (row.cell(0) or "") for row in rows)
    if one_cell and is_header((rows[0].cell(0) or "").split(","), choice):
        rows = sheets.read_csv("\n".join(row.cell(0) or "" for row in rows), ",")
    if choice == Choice() and watson.is_entity_table(rows, filename):
        draft.format = "watson-csv"
        watson.read_entity_table(draft, rows)
    else:
        draft.format = "tsv" if delimiter == "\t" and share else "csv"
        tables.read_rows(draft, rows, tables.sure_layout(rows, choice))


def _read_messages(draft: Draft, text: str, suffix: str) -> None:
    sample = [line for _, line in islice(lines(text), 200)]
    marked_up = sum(line.startswith(("#", "- ", "* ", "<", "__label__")) for line in sample)
    if suffix != ".txt" or 2 * marked_up > len(sample) or "\0" in text[:1000]:
        raise InvalidInput(f"This file is in no known format. {_KNOWN}")
    draft.format = "txt"
    for number, line in lines(text):
        draft.message(f"line {number}", line)


def _read_zip(draft: Draft, files: Files, choice: Choice, language: str | None) -> None:
    if "xl/workbook.xml" in files:
        draft.format = "xlsx"
        # Packed again, so that openpyxl meets only bytes whose size is known.
        tables.read_sheets(draft, sheets.read_workbook(archive.pack(files, stored=files)), choice)
    elif dialogflow.is_agent(files):
        draft.format = "dialogflow-es-zip"
        dialogflow.read(draft, files, language)
    else:
        _read_rasa_project(draft, files, choice)
        draft.format = "rasa-zip"


def _read_rasa_project(draft: Draft, files: Files, choice: Choice) -> None:
    """Its files are read together, since synonyms and lookups often live apart from the examples."""
    found = False
    for name, content in sorted(files.items()):
        suffix = _suffix(name)
        try:
            text = decode(content) if suffix in (".yml", ".yaml", ".md", ".json") else ""
            is_data = _RASA_DATA.search(text) or rasa.HEADING.search(text)
            if not is_data or "tests" in name.split("/"):
                draft.skip(name, "It holds no training data for Rasa's NLU.")
                continue
            draft.file, found = name, True
            _read_document(
                draft, {".md": "rasa-markdown", ".json": "json"}.get(suffix, "rasa-yaml"), text, choice
            )
            draft.file = ""
        except InvalidInput as error:
            raise InvalidInput(f"{shown(name, 200)}: {error.message}") from None
    if not found:
        raise InvalidInput(f"The zip holds no Dialogflow ES agent, Rasa project or Rulefuse export. {_KNOWN}")
