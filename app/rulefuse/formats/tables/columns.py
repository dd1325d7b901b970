"""Which columns of a table hold the texts and the intents: by the caller's word, by name, else by content."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rulefuse.errors import InvalidInput
from rulefuse.formats.draft import shown
from rulefuse.formats.tables.sheets import Row

EVERY_COLUMN = "*"

_AS_HEADER = "was read as the header. If it is an example, put a header such as `text,intent` above it."
_AS_EXAMPLE = (
    "was taken as an example, the only one of its intent. If it is the header, give its names as "
    "text_column and intent_column."
)
_AS_INTENTS = "was read as the names of intents, each above a column of its examples."

_HEADER_ROWS = 20
_SAMPLE_ROWS = 2_000
_TEXT = frozenset(
    "text utterance example sentence phrase message question query input prompt expression sample "  # noqa: SIM905
    "satz frage beispiel äußerung nachricht texte exemple énoncé texto frase pregunta ejemplo mensaje "
    "pergunta exemplo testo domanda tekst vraag текст фраза вопрос 文本 句子 问题 テキスト 発話 "
    "utt instruction say fragen beispiele sätze eingabe pytanie zdanie otázka soru metin cümle "
    "teksti fråga spørgsmål spørsmål kérdés pertanyaan kalimat teks питання пример 语料 問題 質問 例文 "
    "질문 문장 텍스트 발화 سؤال نص".split()
)
_INTENT = frozenset(
    "intent intention label class category tag topic absicht kategorie klasse thema catégorie "  # noqa: SIM905
    "intención intencion categoría categoria etiqueta intenção intento categorie интент намерение "
    "категория 意图 标签 类别 意図 インテント ラベル intentie intenzione intencja kategoria kategori "
    "niyet etiket aikomus намір метка 意圖 分类 의도 인텐트 라벨 نية".split()
)
_WEAK_INTENT = frozenset(("type", "action"))
_NEITHER = frozenset(
    ("id", "predicted", "confidence", "score", "count", "date", "answer", "response", "description")
)
# What a log keeps beside its texts. It repeats as intents do.
_REMARK = frozenset(
    "comment note remark kommentar commentaire comentario language lang locale sprache user author sender "  # noqa: SIM905
    "channel source split dataset test status session time timestamp".split()
)
# What programs call columns that nobody named.
_PLACEHOLDERS = re.compile(r"x,y|a,b|a,q|([a-z]*[ _]?)\d,\1\d")


@dataclass(frozen=True)
class Choice:
    """The columns that the caller named, by header or by number from 1."""

    text: str | None = None
    intent: str | None = None


@dataclass(frozen=True)
class Layout:
    """Rows before `start` are titles and the header. With no `intent` column, texts are unlabelled or,
    if `wide`, each column's header is their intent."""

    start: int
    header: Row | None
    texts: list[int]
    intent: int | None
    wide: bool = False
    doubt: str = ""
    """What was assumed of the first row that it does not make certain, for the report."""


@dataclass(frozen=True)
class _Profile:
    filled: int
    distinct: int
    spaced: float
    """The share of values with a space."""
    lettered: bool
    numbered: bool

    @property
    def repeats(self) -> bool:
        return self.distinct <= 0.8 * self.filled


def find_layout(rows: Sequence[Row], choice: Choice, *, headed: bool = False) -> Layout:
    """`headed` says that the first row is known to be a header."""
    top = 0 if headed else header_index(rows, choice)
    may_be_wide = choice == Choice() and not headed
    guessed = not headed and top is not None and not is_header(rows[top].cells, choice)
    headed = top is not None
    if top is None:
        top = after_titles(rows)
    first = rows[top]
    sample = rows[top + headed :: len(rows) // _SAMPLE_ROWS + 1]
    width = max(len(row.cells) for row in (first, *sample[: 0 if headed else None]))
    if not headed and choice == Choice():
        width = usual_width(sample)
    profiles = {c: profile for c in range(width) if (profile := _profile(sample, c)).filled or headed}
    if choice.intent == EVERY_COLUMN or (may_be_wide and _is_wide(first, rows[top + 1 :])):
        named = [c for c, name in enumerate(first.cells) if name]
        return Layout(top + 1, first, named, None, wide=True, doubt=_AS_INTENTS * (not choice.intent))

    intent = _chosen(first, choice.intent, width)
    text = _chosen(first, choice.text, width)
    if text is not None and text == intent:
        raise InvalidInput("text_column and intent_column name the same column.")
    texts = [] if text is None else [text]
    if headed:
        names = {c: first.cells[c] or "" for c in profiles if c not in (text, intent)}
        intents = _named(names, _INTENT, "intent", profiles) if intent is None else [intent]
        texts = texts or _named({c: names[c] for c in names if c not in intents}, _TEXT, "text", profiles)
        if len(intents) > 1 or len({re.sub(r"[\W\d_]", "", names.get(c, "")) for c in texts}) > 1:
            raise ambiguous(first, "Several columns could hold the texts or the intents.")
        intent = next(iter(intents), None)
        ignored = _NEITHER | _REMARK if texts else _NEITHER
        profiles = {
            c: p for c, p in profiles.items() if p.filled and ignored.isdisjoint(_words(first.cells[c]))
        }
    if not texts or intent is None:
        texts, intent = _by_content(first, profiles, texts, intent, sure=text is not None)
    doubt = _AS_HEADER * (guessed and intent is not None)
    if not headed and intent is not None and len(first.cells) <= width:
        doubt = _judge_first_row(first, rows[top + 1 :], texts[0], intent)
        headed = doubt == _AS_HEADER
    return Layout(top + headed, first if headed else None, texts, intent, doubt=doubt)


def is_header(cells: Sequence[str | None], choice: Choice) -> bool:
    """Whether it names both columns."""
    names = [set(_words(cell)) for cell in cells if cell and len(cell) <= 40]
    wanted = [set(_words(name)) for name in (choice.text, choice.intent) if name and not name.isdecimal()]
    if any(name and name in names for name in wanted):
        return True
    texts = [i for i, name in enumerate(names) if name & _TEXT and len(name) <= 3]
    intents = [i for i, name in enumerate(names) if name & _INTENT and len(name) <= 3]
    return bool(texts and intents) and len({*texts, *intents}) > 1


def usual_width(rows: Sequence[Row]) -> int:
    """The number of cells that more than a quarter of the rows reach. Wider rows have stray separators."""
    widths = sorted(len(row.cells) for row in rows if len(row.cells) > 1) or [1]
    return widths[-1 - max(len(widths) // 4, len(widths) > 2)]


def header_index(rows: Sequence[Row], choice: Choice) -> int | None:
    top = after_titles(rows)
    for index, row in enumerate(rows[top:_HEADER_ROWS], top):
        # Further down, only the barest names tell a header from an example that speaks of texts and labels.
        bare = sum(map(_is_bare_name, row.cells)) > 1
        if (
            is_header(row.cells, choice)
            and (bare or choice != Choice())
            and not _are_examples(rows[top:index])
        ):
            return index
    first = rows[top]
    named = is_header(first.cells, choice) or any(map(_is_bare_name, first.cells))
    below = [row for row in rows[top + 1 : _SAMPLE_ROWS] if row.cells != first.cells]
    recurs = any(cell and row.cell(c) == cell for row in below for c, cell in enumerate(first.cells[:20]))
    return top if named and not recurs else None


def _are_examples(rows: Sequence[Row]) -> bool:
    """Unlike titles, they repeat values within their columns."""
    cells = [(column, cell) for row in rows for column, cell in enumerate(row.cells) if cell]
    return len(cells) - len(set(cells)) > 1


def after_titles(rows: Sequence[Row]) -> int:
    """A title fills one cell, above rows that fill more."""
    filled = (sum(cell != "" for cell in row.cells) for row in rows[:_HEADER_ROWS])
    return next((index for index, count in enumerate(filled) if count > 1), 0)


def _words(name: str | None) -> list[str]:
    """In lower case and in the singular: `UserUtterances` gives user and utterance."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", (name or "")[:200]).lower())
    return [word if word.endswith(("ss", "us")) else word.removesuffix("s") for word in words]


def _is_bare_name(cell: str | None) -> bool:
    words = _words(cell)
    return len(words) == 1 and (words[0] in _TEXT or words[0] in _INTENT) and (cell or "")[-1].isalpha()


def _named(
    names: dict[int, str], known: frozenset[str], best: str, profiles: dict[int, _Profile]
) -> list[int]:
    """The columns whose names fit best: the very word, then another word for it, then a name holding one."""
    ranks: dict[int, tuple[int, ...]] = {}
    for column, name in names.items():
        words = _words(name)
        if known.intersection(words) and _NEITHER.isdisjoint(words):
            # A label that is a number gives way to the label's name beside it.
            numeric = words != [best] and not profiles[column].lettered
            answers = "bot" in words or "reply" in words
            ranks[column] = (0, answers, numeric, words != [best], len(words) > 1, best not in words)
        elif known is _INTENT and words in (["intent", "id"], ["label", "id"]):
            ranks[column] = (1,)
        elif known is _INTENT and _WEAK_INTENT.intersection(words) and profiles[column].repeats:
            ranks[column] = (2,)
    return [column for column, rank in ranks.items() if rank == min(ranks.values())]


def _chosen(header: Row, name: str | None, width: int) -> int | None:
    if not name:
        return None
    found = [c for c, cell in enumerate(header.cells) if (cell or "").casefold() == name.strip().casefold()]
    if name.isdecimal() and len(name) < 6 and 1 <= int(name) <= width:
        return int(name) - 1
    if len(found) != 1:
        raise ambiguous(
            header, f"{'Several columns are' if found else 'No column is'} named '{shown(name)}'."
        )
    return found[0]


def _profile(rows: Sequence[Row], column: int) -> _Profile:
    values = [value for row in rows if (value := row.cell(column))]
    lettered = sum(bool(re.search(r"[^\W\d_]{2}|[^\0-\x7f]", v)) and not _is_time(v) for v in values)
    spaced = sum(" " in value for value in values) / max(len(values), 1)
    numbered = 2 * sum(bool(re.search(r"\d", value)) for value in values) > len(values)
    return _Profile(len(values), len(set(values)), spaced, 4 * lettered > len(values), numbered)


def _is_time(value: str) -> bool:
    return bool(re.match(r"\d+[-/.]\d+[-/.]\d+", value[:20]))


def _by_content(
    first: Row, profiles: dict[int, _Profile], texts: list[int], intent: int | None, *, sure: bool
) -> tuple[list[int], int | None]:
    """Intents repeat and texts do not; texts have spaces and intents seldom do."""
    rest = {c: p for c, p in profiles.items() if c not in texts and c != intent}
    if len(rest) == 1 and (texts or intent is not None):
        [(column, only)] = rest.items()
        if not texts:
            return [column], intent
        if only.repeats or (only.lettered and not (only.spaced or (only.numbered and only.filled > 20))):
            return texts, column
    if len(rest) == 1 and not texts:
        return list(rest), None
    worded = {c: p for c, p in rest.items() if p.lettered}
    if texts and not worded:
        return texts, None
    if not texts and intent is None and len(pair := worded if len(worded) > 1 else rest) == 2:
        for a, b in pairwise([*pair, next(iter(pair))]):
            if _outweighs(pair[a], pair[b], " " in (first.cell(a) or "")):
                return [a], b
    most = max((p.filled for p in profiles.values()), default=0)
    labels = [c for c, p in worded.items() if p.repeats and p.distinct > 1 and 2 * p.filled > most]
    sentences = texts or [c for c, p in worded.items() if p.spaced and not p.repeats]
    if len(sentences) == 1 and (intent is not None or len(labels) == 1):
        return sentences, labels[0] if intent is None else intent
    if sure and not labels:
        return texts, None
    raise ambiguous(first, "It is not clear which column holds the texts and which the intents.")


def _outweighs(text: _Profile, intent: _Profile, starts_spaced: bool) -> bool:
    if intent.distinct < intent.filled and text.distinct / text.filled > intent.distinct / intent.filled:
        return (text.lettered or not intent.spaced) and (intent.repeats or not intent.spaced)
    # With nothing repeated, a row of single words on top may be the header of a column for each intent.
    return starts_spaced and intent.lettered and not (intent.spaced or intent.numbered)


def _is_wide(first: Row, body: Sequence[Row]) -> bool:
    """Names on top, and under each a column of texts that do not repeat."""
    names = {column: name for column, name in enumerate(first.cells) if name}
    profiles = [_profile(body[:_SAMPLE_ROWS], column) for column in names]
    ragged = len({profile.filled for profile in profiles}) > 1
    longest = 3 if ragged or len(names) > 2 else 1
    if not 1 < len(set(names.values())) == len(names) or any(
        len(n.split()) > longest for n in names.values()
    ):
        return False
    leading, *others = (" " in name for name in names.values())
    if any(others) and not (leading or profiles[0].spaced):
        return False  # It may as well be a row for each intent, with the name in front.
    words = [_words(name) for name in names.values()]
    known = sum(not (_TEXT | _INTENT | _NEITHER).isdisjoint(name) for name in words)
    texts = [profile for profile in profiles if profile.lettered and not profile.repeats]
    sentences = sum(profile.spaced >= (0.01 if ragged else 0.5) for profile in texts)
    if len(names) > 4 and 3 * known < len(names) and sentences > 0.7 * len(names):
        return ["intent"] not in words
    telling = any(map(_is_bare_name, names.values())) or any(n and _NEITHER.issuperset(n) for n in words)
    unspaced = len(body) > 2 and not (telling or any(profile.spaced for profile in profiles))
    several = len(names) > 2 and (ragged or unspaced)
    return (
        len(texts) == sum(profile.filled > 0 for profile in profiles)
        and not is_header(first.cells, Choice())
        and (several or (sentences > 1 and not telling))
    )


def _judge_first_row(first: Row, body: Sequence[Row], text: int, intent: int) -> str:
    """With an intent that no other row has, it may be a header of unknown names. Empty if it is not."""
    counts = Counter(label for row in body if (label := row.cell(intent)))
    name, label = first.cell(text) or "", first.cell(intent) or ""
    if label in counts or not (0 < len(name.split()) <= 5 and label):
        return ""
    if name.casefold() == label.casefold() or name[-1] in "?!.？！。":
        return ""
    stands_out = label[0].isupper() and name[0].isupper() and not any(other[0].isupper() for other in counts)
    lone = 20 * (1 + sum(count == 1 for count in counts.values())) <= counts.total()
    odd = 1 not in counts.values() and bool(counts)
    telling = len(name.split()) <= 2 and _TEXT.intersection(_words(name))
    unnamed = _PLACEHOLDERS.fullmatch(",".join(sorted((name.lower(), label.lower()))))
    if stands_out or (odd and (telling or unnamed)) or (lone and (" " not in name or name.istitle())):
        return _AS_HEADER
    return _AS_EXAMPLE * (odd or lone)


def ambiguous(first: Row, problem: str) -> InvalidInput:
    columns = [shown(cell or "", 40) for cell in first.cells[:50]]
    listed = ", ".join(f"{number} '{name}'" for number, name in enumerate(columns, 1))
    return InvalidInput(
        f"{problem} The columns at {first.place} are {listed}. Name them with text_column and "
        f"intent_column, by header or number. If each is an intent, give intent_column={EVERY_COLUMN}.",
        columns=columns,
    )
