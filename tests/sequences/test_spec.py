import pytest
from pydantic import ValidationError

from rulefuse.sequences import spec
from rulefuse.sequences.spec import SequenceSpec
from tests.support.sequences import ABA, ABA_OR_ABB

PREDICT = {"task": "predict", "sequences": ABA}


def numbers(count):
    return [[str(number) for number in range(count)]]


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (ABA_OR_ABB | {"fusion": "late"}, "cannot classify"),
        (ABA_OR_ABB | {"labels": None}, "12 sequences and 0 labels"),
        (ABA_OR_ABB | {"labels": ["a", "b"]}, "12 sequences and 2 labels"),
        (ABA_OR_ABB | {"labels": ["a"] * 12}, "different labels, not 1"),
        (ABA_OR_ABB | {"fusion": "mid", "units": "dr_n"}, 'need fusion "early"'),
        (PREDICT | {"labels": ["a"] * 6}, "takes no labels"),
        (PREDICT | {"sequences": [["a"], ["b"]]}, "nothing to predict"),
        (PREDICT | {"sequences": []}, "at least 1 item"),
        (PREDICT | {"sequences": [["a", "b"], []]}, r"sequences\.1"),
        (PREDICT | {"sequences": ["a b"]}, "valid list"),
        (PREDICT | {"sequences": [["a", "b" * 201]]}, "at most 200 characters"),
        (PREDICT | {"sequences": [["a", "\ud800"]]}, "unicode"),
        (PREDICT | {"context": 0}, "greater than or equal to 1"),
        (PREDICT | {"context": 33}, "less than or equal to 32"),
        (PREDICT | {"fuson": "mid"}, "fuson"),
        (PREDICT | {"sequences": [["a"] * (spec.MAX_TOKENS + 1)]}, "1,000,001 tokens"),
        (PREDICT | {"sequences": numbers(spec.MAX_VOCABULARY + 1)}, "50,001 different tokens"),
        (
            PREDICT | {"sequences": numbers(500), "context": 32, "fusion": "early", "units": "dr_n"},
            "248,000 DR_n units",
        ),
    ],
)
def test_a_request_that_cannot_work_is_refused_with_its_cause(request_, cause):
    with pytest.raises(ValidationError, match=cause):
        SequenceSpec(**request_)


@pytest.mark.parametrize(
    ("request_", "context"),
    [
        (ABA_OR_ABB, 3),
        (ABA_OR_ABB | {"context": 5}, 3),
        (ABA_OR_ABB | {"context": 2}, 2),
        ({"task": "classify", "sequences": [*numbers(40), ["a"]], "labels": ["a", "b"]}, 32),
        (PREDICT | {"context": 5}, 2),
        (PREDICT | {"sequences": numbers(40)}, 5),
    ],
)
def test_the_context_is_no_wider_than_the_data_fills(request_, context):
    assert SequenceSpec(**request_).chosen_context == context


def test_the_openapi_examples_are_valid_requests():
    examples = SequenceSpec.model_json_schema()["examples"]
    assert {SequenceSpec(**example).task for example in examples} == {"classify", "predict"}
