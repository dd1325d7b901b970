import pytest

from rulefuse.data.query import Query
from rulefuse.data.settings import ProjectSettings
from rulefuse.data.validation import validated
from rulefuse.errors import InvalidInput


@pytest.mark.parametrize(
    ("model", "fields", "field", "sentence"),
    [
        (
            Query,
            {"intents": ["a", "b" * 201]},
            "intents.1",
            "Item 2 of `intents` is too long: it may have 200",
        ),
        (Query, {"intents": "a"}, "intents", "`intents` must be a list."),
        (Query, {"topk": 1}, "topk", "`topk` is not a known field."),
        (ProjectSettings, {"threshold": 2}, "threshold", "`threshold` must be at most 1."),
        (ProjectSettings, {"language": "?"}, "language", "`language` must be a language tag"),
    ],
)
def test_a_fault_is_a_sentence_and_keeps_its_path(model, fields, field, sentence):
    with pytest.raises(InvalidInput) as refusal:
        validated(model, fields)
    assert refusal.value.message.startswith(sentence)
    assert [error["field"] for error in refusal.value.details["errors"]] == [field]
