"""Tells a file's format from its content, and hands it to that format's reader."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import islice
from pathlib import PurePosixPath

from rulefuse.data.artifacts import Files
from rulefuse.errors import InvalidInput
from rulefuse.formats import archive, folder
from rulefuse.formats.contents import Contents
from rulefuse.formats.documents import Node, lines, parse_json, parse_json_lines
from rulefuse.formats.draft import Draft, language_tag, rule_file, shown
from rulefuse.formats.tables import records, sheets
from rulefuse.formats.tables import rows as tables
from rulefuse.formats.tables.columns import Choice
from rulefuse.formats.tables.headers import is_bare_name, is_header
from rulefuse.formats.vendors import (
    alexa,
    azure,
    dialogflow,
    dialogflow_cx,
    lu,
    nlpjs,
    rasa,
    rasa_project,
    rasa_section,
    snips,
    watson,
)
from rulefuse.formats.vendors.entities import add_entities
from rulefuse.formats.vendors.follow_ups import add_follow_ups
from rulefuse.formats.vendors.rulebook import Rulebook
from rulefuse.formats.vendors.templates import add_templates

_KNOWN = (
    "Rulefuse reads Rasa's YAML, Markdown and JSON, a Dialogflow ES or CX zip, the JSON of LUIS, CLU, "
    "Watson, Snips, Alexa and nlp.js, LUIS's .lu, CSV, TSV, XLSX, JSON Lines, a rule file, a .txt file of "
    "messages, and its own zip."
)
_LOCALE = re.compile(r"(?<![A-Za-z])[a-z]{2}[-_][A-Z]{2}(?![A-Za-z])")
_JSON_START = re.compile(r"""\s*(?:\{\s*["'}]|\[\s*(?:[{\[]|\]\s*\Z|"[^\n]*?"\s*,))""")
_RULES_START = re.compile(r"\[.+\]$|@[\w-]+\s*=|entity:|lookup:")
_YAML_START = re.compile(
    rf"""---(\s|$)|%YAML|- intent:|["']?(version|nlu|{"|".join(rasa.OTHER_SECTIONS)})["']?:"""
)
# In endpoints.yml, `nlu:` holds a server's address and no list.
_RASA_DATA = re.compile(r'^nlu:(?!(?:\s|#.*)*+\w+:)|^stories:|"rasa_nlu_data"', re.MULTILINE)
_LU_INTENT = re.compile(r"(?<![^\r\n])#[^\r\n]*+[\r\n]++[ \t]*- ")
_RASA_DOMAIN = re.compile(r"^(entities|responses):", re.MULTILINE)
_RASA_CONFIG = re.compile(r"^(pipeline|policies):", re.MULTILINE)


def read_bot(
    data: bytes,
    filename: str,
    *,
    text_column: str | int | None = None,
    intent_column: str | int | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    language: str | None = None,
) -> Contents:
    """`language` is the project's. It picks among an agent's languages, and says how words are compared."""
    text, intent = (None if name in (None, "") else str(name) for name in (text_column, intent_column))
    choice = Choice(text, intent, header)
    draft = Draft(named_encoding=encoding)
    if (files := unzipped(data)) is not None:
        if folder.MANIFEST in files:
            return folder.from_files(files, encoding)
        _read_zip(draft, files, choice, language)
    else:
        source = draft.decode(data)
        if not source.strip():
            raise InvalidInput("The file is empty.")
        draft.format = _text_format(source, suffix_of(filename))
        if draft.format == "rules":
            if all(line[0] == "#" for _, line in lines(source)):
                raise InvalidInput("The rule file holds nothing but comments.")
            return draft.contents(rules=rule_file(source))
        if draft.format == "table":
            _read_table(draft, source, filename, choice, language)
        else:
            _read_document(draft, draft.format, source, choice)
            # An Alexa model has its locale only in its name.
            if draft.format.startswith("alexa") and (locale := _LOCALE.search(filename)):
                draft.language = language_tag(locale[0])
    bot = finish(draft, language)
    if not (bot.examples or bot.messages or bot.conversations or bot.lists or bot.rules or bot.responses):
        causes = "".join(f" At {skipped.place}: {skipped.reason}" for skipped in bot.skipped[:3])
        raise InvalidInput(
            f"The file ({bot.format}) holds no examples, messages, lists or rules to import.{causes}",
            skipped=[asdict(skipped) for skipped in bot.skipped[:100]],
        )
    return bot


def unzipped(data: bytes) -> Files | None:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InvalidInput("This is an old Excel file, or one with a password. Save it as .xlsx or .csv.")
    return archive.unpack(data) if data.startswith((b"PK\x03\x04", b"PK\x05\x06")) else None


def finish(draft: Draft, language: str | None) -> Contents:
    """Makes the rules and lists of what the readers have found."""
    rasa_project.add_annotated_dimensions(draft)
    draft.report_lookalikes()
    book = Rulebook(draft, language or draft.language or "en")
    book.add_regexes()
    add_entities(draft, book)
    add_templates(draft, book)
    add_follow_ups(draft, book)
    unfilled = rasa_project.unfilled(draft, book.captured)
    bot = draft.contents(rules=book.text(), lists=book.lists, unfilled_entities=unfilled)
    if draft.own:
        bot = rasa_section.apply(draft, draft.own, bot)
    return replace(bot, skipped=draft.skipped())


def suffix_of(filename: str) -> str:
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
    if suffix == ".lu" or (first.startswith("> ") and _LU_INTENT.search(text)):
        return "luis-lu"
    if suffix in sheets.SUFFIXES and re.search("[,;\t|]", first):
        return "table"
    if _YAML_START.match(first) or suffix in (".yml", ".yaml"):
        return "rasa-yaml"
    if suffix in (".json", ".jsonl", ".ndjson"):
        return "json"
    if _RULES_START.match(first):
        return "rules"
    if is_header(re.split("[,;\t|]", first[:1000])):
        return "table"
    if rasa.HEADING.search(text):
        return "rasa-markdown"
    return "rasa-yaml" if re.search(r"^nlu:[ \t\r]*$", text, re.MULTILINE) else "table"


def _read_document(draft: Draft, format: str, text: str, choice: Choice) -> None:
    if format == "rasa-yaml":
        rasa.read_yaml(draft, text)
    elif format == "rasa-markdown":
        rasa.read_markdown(draft, text)
    elif format == "luis-lu":
        lu.read(draft, text)
    elif _is_json_lines(text):
        draft.format = "jsonl"
        records.read_records(draft, parse_json_lines(text), choice)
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
    if "rasa_nlu_data" in root:
        draft.format = "rasa-json"
        rasa.read_json(draft, root)
    elif "luis_schema_version" in root or ("utterances" in root and "culture" in root):
        draft.format = "luis-json"
        azure.read_luis(draft, root)
    elif "assets" in root and "utterances" in root["assets"]:
        draft.format = "azure-clu-json"
        azure.read_clu(draft, root)
    elif azure.has_labels(root, "startPos"):
        draft.format = "luis-json"
        azure.read_luis(draft, Node({"utterances": root.value}))
    elif azure.has_labels(root, "offset", "category"):
        draft.format = "azure-clu-json"
        azure.read_clu(draft, Node({"assets": {"utterances": root.value}}))
    elif watson.is_skill(root):
        draft.format = "watson-json"
        watson.read_json(draft, root)
    elif snips.is_dataset(root):
        draft.format = "snips-json"
        snips.read(draft, root)
    elif "interactionModel" in root or "languageModel" in root:
        draft.format = "alexa-json"
        alexa.read(draft, root)
    elif nlpjs.is_corpus(root):
        draft.format = "nlpjs-json"
        nlpjs.read(draft, root)
    elif not records.read_json(draft, root, choice):
        raise InvalidInput(f"This JSON file is in no known format. {_KNOWN}")


def _read_table(draft: Draft, text: str, filename: str, choice: Choice, language: str | None) -> None:
    suffix = suffix_of(filename)
    delimiter, share = sheets.separator(text, lambda cells: is_header(cells, choice.names))
    # Messages hold commas, so in a .txt only a header, or a tab in every line, makes a table.
    first = next(lines(text))[1].split(delimiter)
    headed = is_header(first) and any(is_bare_name(name.strip(' "')) for name in first)
    is_table = share >= 0.6 and (suffix != ".txt" or delimiter == "\t" or headed or text.startswith("sep="))
    if suffix not in sheets.SUFFIXES and choice == Choice() and (not is_table or "\0" in text[:1000]):
        _read_messages(draft, text, suffix)
        return
    # In one column, a quote that a spreadsheet put around a text with a comma must still come off.
    rows = sheets.read_csv(text, delimiter if share else ",")
    if not rows:
        raise InvalidInput("The file is empty.")
    # A spreadsheet that expects another separator shows each line in one cell, and saves it in quotes.
    one_cell = all(len(row.cells) == 1 and "," in (row.cell(0) or "") for row in rows)
    if one_cell and is_header((rows[0].cell(0) or "").split(","), choice.names):
        rows = sheets.read_csv("\n".join(row.cell(0) or "" for row in rows), ",")
    if choice == Choice() and dialogflow_cx.is_table(rows):
        draft.format = "dialogflow-cx-csv"
        dialogflow_cx.read_table(draft, rows, language)
    elif choice == Choice() and watson.is_entity_table(rows, filename):
        draft.format = "watson-csv"
        watson.read_entity_table(draft, rows)
    else:
        draft.format = "tsv" if delimiter == "\t" and share else "csv"
        tables.read_rows(draft, rows, tables.layout_of(rows, choice))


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
        tables.read_sheets(draft, sheets.read_workbook(files), choice)
    elif dialogflow_cx.is_agent(files):
        draft.format = "dialogflow-cx-zip"
        dialogflow_cx.read(draft, files, language)
    elif dialogflow.is_agent(files):
        draft.format = "dialogflow-es-zip"
        dialogflow.read(draft, files, language)
    else:
        _read_rasa_project(draft, files, choice)
        draft.format = "rasa-zip"


def _read_rasa_project(draft: Draft, files: Files, choice: Choice) -> None:
    """Its files are read together, since synonyms and lookups often live apart from the examples."""
    texts = {}
    for name, content in sorted(files.items()):
        with _in_member(draft, name):
            readable = suffix_of(name) in (".yml", ".yaml", ".md", ".json") and "tests" not in name.split("/")
            texts[name] = draft.decode(content) if readable else ""
    configs = [name for name, text in texts.items() if _RASA_CONFIG.search(text) and ".y" in suffix_of(name)]
    config = min(configs, key=lambda name: (name != "config.yml", name.count("/")), default=None)
    found = {name for name, text in texts.items() if _RASA_DATA.search(text) or rasa.HEADING.search(text)}
    # Beside data/ lie copies of it, such as the test set that `rasa data split` writes.
    data = {name for name in found if "data" in name.split("/")} or found
    for name, text in texts.items():
        is_domain = ".y" in suffix_of(name) and _RASA_DOMAIN.search(text)
        if name in data:
            format = {".md": "rasa-markdown", ".json": "json"}.get(suffix_of(name), "rasa-yaml")
            with _in_member(draft, name):
                _read_document(draft, format, text, choice)
        elif name == config or is_domain:
            with _in_member(draft, name):
                rasa_project.read(draft, text)
        elif name in found:
            draft.skip(name, "It is outside data/, which is all that Rasa trains on.")
        elif name in configs:
            draft.skip(name, f"Of several configs, {config} was read.")
        else:
            draft.skip(name, "It holds no training data for Rasa's NLU.")
    if not found:
        raise InvalidInput(f"The zip holds no Dialogflow agent, Rasa project or Rulefuse export. {_KNOWN}")


@contextmanager
def _in_member(draft: Draft, name: str) -> Iterator[None]:
    draft.file = name
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{shown(name, 200)}: {error.message}") from None
    draft.file = ""
