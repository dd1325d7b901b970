"""JSON as a table: records, whose keys are the header, or a list of texts under each intent."""

import json
from collections.abc import Iterable, Iterator

from rulefuse.data.example import Mark
from rulefuse.errors import InvalidInput
from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, read_annotations, shown, within
from rulefuse.formats.tables import headers
from rulefuse.formats.tables.columns import Choice
from rulefuse.formats.tables.rows import layout_of, read_rows
from rulefuse.formats.tables.sheets import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Row

_NO_INTENTS = headers.TEXT | headers.ANSWER | headers.REMARK | {"train", "dev", "val", "validation"}
_WRAPPERS = ("examples", "utterances", "intents", "texts", "data", "messages")


def read_json(draft: Draft, root: Node, choice: Choice) -> bool:
    """Whether it is a table of any kind."""
    if not isinstance(root.value, dict):
        return isinstance(root.value, list) and read_records(draft, root, choice)
    if root.value and all(map(_is_numbered, root.value.values())):
        # As pandas writes a table: each column's cells under the rows' numbers.
        columns = root.value.items()
        numbers = dict.fromkeys(number for _, cells in columns for number in cells)
        within(len(numbers) * len(columns), MAX_CELLS, "values")
        records = (Node({k: cells[n] for k, cells in columns if n in cells}, f"row {n}") for n in numbers)
        return read_records(draft, records, choice)
    lists = {key: node for key, node in root.fields() if isinstance(node.value, list)}
    tables = [key for key, node in lists.items() if node and isinstance(node.value[0], dict | list)]
    firsts = {key: lists[key].value[0] for key in tables if "text" not in root}
    named = [
        k for k, row in firsts.items() if isinstance(row, dict) and headers.is_header(list(row), choice.names)
    ]
    is_record = not named and (headers.is_header(list(root.value), choice.names) or "text" in root)
    if is_record and len(lists) < len(root.value):
        draft.format = "jsonl"
        return read_records(draft, [Node(root.value, "line 1")], choice)
    if tables and not is_record:
        return read_records(draft, lists[_wrapper(draft, tables, named)], choice)
    if root.value and all(map(_text_lists, root.value.values())) and not set(root.value) <= set(_WRAPPERS):
        groups = (Node({"intent": name, **group.value}, group.place) for name, group in root.fields())
        return read_records(draft, groups, choice)
    if len(root.value) == 1:
        [(key, inner)] = root.fields()
        return key in _WRAPPERS and read_json(draft, inner, choice)
    if not lists or len(lists) < len(root.value):
        return False
    if is_record:
        if len({len(node.value) for node in lists.values()}) > 1:
            raise InvalidInput("The lists of texts and of intents differ in length.")
        rows = zip(*(node.value for node in lists.values()), strict=True)
        records = (Node(dict(zip(lists, row, strict=True)), f"item {n}") for n, row in enumerate(rows, 1))
        return read_records(draft, records, choice)
    if all(_NO_INTENTS.intersection(headers.words(key)) for key in lists):
        raise InvalidInput(f"The lists {shown(', '.join(lists), 200)} are not named as intents are.")
    for intent, texts in lists.items():
        if not texts:
            draft.no_examples(texts.place, intent)
        for text in texts:
            draft.example(text.place, text.raw, intent.strip())
    return True


def _is_numbered(cells: object) -> bool:
    return isinstance(cells, dict) and bool(cells) and all(map(str.isdecimal, cells))


def _wrapper(draft: Draft, tables: list[str], named: list[str]) -> str:
    """The one key that holds the rows. Those under the `named` keys have known columns."""
    if len(named or tables) > 1:
        keys = shown(", ".join(named or tables), 200)
        raise InvalidInput(
            f"This JSON file holds several lists of rows: {keys}. Import each as its own file."
        )
    [chosen] = named or tables
    for key in tables:
        if key != chosen:
            draft.skip(key, "Its rows have no texts with intents.")
    return chosen


def read_records(draft: Draft, records: Iterable[Node], choice: Choice) -> bool:
    """Objects, lists or bare texts. A null intent is out of scope."""
    keys: dict[str, int] = {}
    rows: list[Row] = []
    size = 0
    for record in _one_text_each(draft, records):
        annotations = _annotations(record)
        if isinstance(record.value, dict):
            fields = {
                key: value for key, value in record.value.items() if key != "entities" or not annotations
            }
            columns = {keys.setdefault(key, len(keys)): _cell(value) for key, value in fields.items()}
            within(len(keys), MAX_COLUMNS, "different keys")
            cells = [columns.get(column, "") for column in range(len(keys))]
            for key, value in fields.items():
                if value and cells[keys[key]] == "":
                    draft.skip_once(record.place, _nested(key))
        else:
            cells = [
                _cell(value) for value in (record.value if isinstance(record.value, list) else [record.value])
            ]
            within(len(cells), MAX_COLUMNS, "columns")
        rows.append(Row(record.place, cells, annotations=annotations))
        size += len(cells)
        within(len(rows), MAX_ROWS, "records")
        within(size, MAX_CELLS, "values")
    if keys:
        rows.insert(0, Row("the top", list(keys)))
    if rows:
        layout = layout_of(rows, choice, headed=bool(keys))
        for row in rows:
            # A stray space would make an intent of its own.
            if layout.intent is not None and (intent := row.cell(layout.intent)):
                row.cells[layout.intent] = intent.strip()
        read_rows(draft, rows, layout)
    return True


def _nested(key: str) -> str:
    return f"'{shown(key)}' holds several values, here and maybe below. They were left out."


def _annotations(record: Node) -> tuple[Mark, ...]:
    """None if `entities` holds something else than spans."""
    spans = "entities" in record and isinstance(record["entities"].value, list) and record["entities"]
    return (
        read_annotations(spans) if spans and all("start" in span and "end" in span for span in spans) else ()
    )


def _text_lists(record: object) -> list[str]:
    lists = (
        [key for key, value in record.items() if isinstance(value, list)] if isinstance(record, dict) else []
    )
    return [key for key in lists if headers.is_plural(key) and headers.speaks_of(key, headers.TEXT)]


def _one_text_each(draft: Draft, records: Iterable[Node]) -> Iterator[Node]:
    """A record may list all the texts of its intent."""
    for record in records:
        keys = [] if "text" in record else _text_lists(record.value)
        if len(keys) != 1:
            yield record
            continue
        if not record[keys[0]]:
            draft.skip(record.place, f"'{shown(keys[0])}' is empty.")
        # As cells already, or a long list would be gone through again for each text.
        shared = {name: _cell(value) for name, value in record.value.items() if name != keys[0]}
        for name, cell in shared.items():
            if cell == "" and record.value[name]:
                draft.skip_once(record.place, _nested(name))
        if "name" in shared and not any(headers.speaks_of(name, headers.INTENT) for name in shared):
            shared["intent"] = shared.pop("name")
        for item in record[keys[0]]:
            yield Node(
                shared | (item.value if isinstance(item.value, dict) else {"text": item.value}), item.place
            )


def _cell(value: object) -> str | None:
    if isinstance(value, dict) and "name" in value:  # The intent, as classifiers' logs give it.
        value = value["name"]
    elif isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, bool) or (
        value and isinstance(value, list) and all(isinstance(v, str) for v in value)
    ):
        return json.dumps(value, ensure_ascii=False)
    return value if value is None or isinstance(value, str) else ""
