"""The names by which a table's header, and its columns of texts and of intents, are known."""

import re
from collections.abc import Collection, Sequence

from rulefuse.formats.tables.sheets import Row

TEXT = frozenset(
    "text utterance example sentence phrase message question query input prompt expression sample "  # noqa: SIM905
    "satz frage beispiel äußerung nachricht texte exemple énoncé texto frase pregunta ejemplo mensaje "
    "pergunta exemplo testo domanda tekst vraag текст фраза вопрос 文本 句子 问题 テキスト 発話 "
    "utt instruction say fragen beispiele sätze eingabe pytanie zdanie otázka soru metin cümle "
    "teksti fråga spørgsmål spørsmål kérdés pertanyaan kalimat teks питання пример 语料 問題 質問 例文 "
    "pattern querie kysymys 질문 문장 텍스트 발화 سؤال نص".split()
)
INTENT = frozenset(
    "intent intention label class category tag topic absicht kategorie klasse thema catégorie "  # noqa: SIM905
    "intención intencion categoría categoria etiqueta intenção intento categorie интент намерение "
    "категория 意图 标签 类别 意図 インテント ラベル intentie intenzione intencja kategoria kategori "
    "niyet etiket aikomus aihe намір метка 意圖 分类 의도 인텐트 라벨 نية".split()
)
# Those names of intents that an FAQ also gives to its chapters.
CATEGORY = frozenset(
    "category topic section kategorie thema catégorie categoría categoria categorie категория 类别 分类 "  # noqa: SIM905
    "kategoria kategori aihe".split()
)
RESPONSE = frozenset(
    "answer response reply replie antwort antworten réponse respuesta resposta risposta antwoord odpowiedź "  # noqa: SIM905
    "svar vastaus cevap jawaban ответ відповідь 答案 回答 답변 جواب".split()
)
ANSWER = RESPONSE | {"bot", "description"}
# What a log or a test sheet keeps beside its texts.
REMARK = frozenset(
    "id index predicted confidence score count date time timestamp created comment note remark "  # noqa: SIM905
    "kommentar commentaire comentario language lang locale sprache user author sender channel source "
    "split dataset test status session".split()
)
_NEITHER = ANSWER | {"id", "predicted", "confidence", "score", "count", "date"}
HEADER_ROWS = 20
SAMPLE_ROWS = 2_000


def words(name: str | None) -> list[str]:
    """In lower case and in the singular: `UserUtterances` gives user and utterance."""
    found = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", (name or "")[:200]).lower())
    return [word if word.endswith(("ss", "us")) else word.removesuffix("s") for word in found]


def speaks_of(name: str | None, known: frozenset[str]) -> bool:
    return not known.isdisjoint(found := words(name)) and _NEITHER.isdisjoint(found)


def is_conversation(name: str | None) -> bool:
    return words(name) in (["conversation"], ["conversation", "id"])


def is_plural(name: str | None) -> bool:
    return (name or "").lower().endswith("s")


def is_header(cells: Sequence[str | None], wanted: Collection[str] = ()) -> bool:
    """Whether it names both columns, or has a name that the caller gave."""
    if any((cell or "").casefold() in wanted for cell in cells):
        return True
    names = [set(words(cell)) for cell in cells if cell and len(cell) <= 40]
    texts = [i for i, name in enumerate(names) if name & TEXT and len(name) <= 3]
    intents = [i for i, name in enumerate(names) if name & INTENT and len(name) <= 3]
    return bool(texts and intents) and len({*texts, *intents}) > 1


def header_index(rows: Sequence[Row], wanted: Collection[str] = ()) -> int | None:
    top = after_titles(rows)
    for index, row in enumerate(rows[top:HEADER_ROWS], top):
        # Further down, only the barest names tell a header from an example that speaks of texts and labels.
        named = is_header(row.cells, wanted) and (wanted or sum(map(is_bare_name, row.cells)) > 1)
        if named and not are_examples(rows[top:index]):
            return index
    first = rows[top]
    below = [row for row in rows[top + 1 : SAMPLE_ROWS] if row.cells != first.cells]
    recurs = any(cell and row.cell(c) == cell for row in below for c, cell in enumerate(first.cells[:20]))
    return top if (is_header(first.cells) or any(map(is_bare_name, first.cells))) and not recurs else None


def after_titles(rows: Sequence[Row]) -> int:
    """A title fills one cell, above rows that fill more."""
    filled = [sum(cell != "" for cell in row.cells) for row in rows[:HEADER_ROWS]]
    top = next((index for index, count in enumerate(filled) if count > 1), 0)
    # In one column of texts, a row that a comma has split is no start of a table.
    return top if 2 * sum(count > 1 for count in filled[top:]) > len(filled) - top else 0


def are_examples(rows: Sequence[Row]) -> bool:
    """Unlike titles, they repeat values within their columns."""
    cells = [(column, cell) for row in rows for column, cell in enumerate(row.cells) if cell]
    return len(cells) - len(set(cells)) > 1


def is_bare_name(cell: str | None) -> bool:
    found = words(cell)
    return len(found) == 1 and (found[0] in TEXT or found[0] in INTENT) and (cell or "")[-1].isalpha()
