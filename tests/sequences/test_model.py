import subprocess
import sys

import orjson
import pytest

from rulefuse.errors import BadBundle, InvalidInput
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.sequences.model import GRAPH, MANIFEST, SequenceModel
from tests.support.sequences import ABA, ABA_OR_ABB, QUICK, serve, train


@pytest.fixture(scope="module")
def trained():
    return train(**ABA_OR_ABB, **QUICK)


@pytest.fixture(scope="module")
def predictor():
    return serve(train(task="predict", sequences=ABA, **QUICK))


@pytest.mark.parametrize("tokens", [["le"], ["x"], [""], ["x", "x"], ["x", "le"], ["y", "x", "di", "y"]])
def test_a_ranking_names_each_known_token_and_each_in_the_context_once(predictor, tokens):
    names, probabilities = zip(*predictor.predict(tokens, top_k=100), strict=True)
    assert sorted(names) == sorted({"le", "di", "wi", *tokens[-2:]})
    assert list(probabilities) == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1)
    assert len(predictor.predict(tokens, top_k=2)) == 2


def test_only_the_end_of_a_long_input_is_read(trained):
    model = serve(trained)
    assert model.classify(["z"] * 50 + ["x", "y", "x"]) == model.classify(["x", "y", "x"])


def test_an_input_shorter_than_any_in_training_is_refused(trained, predictor):
    with pytest.raises(InvalidInput, match=r"got 2, .* 3 or more"):
        serve(trained).classify(["x", "y"])
    with pytest.raises(InvalidInput, match="got 0"):
        predictor.predict([])


def test_asking_for_the_other_task_says_which_to_call(trained, predictor):
    with pytest.raises(InvalidInput, match="/classify"):
        serve(trained).predict(["x", "y", "x"])
    with pytest.raises(InvalidInput, match="/predict"):
        predictor.classify(["x", "y"])


def test_a_damaged_or_later_bundle_is_refused(trained):
    files = trained.files
    later = orjson.dumps(orjson.loads(files[MANIFEST]) | {"format": 2})
    for damaged, cause in [
        ({MANIFEST: files[MANIFEST]}, "missing"),
        ({**files, MANIFEST: b"[]"}, "corrupt"),
        ({**files, GRAPH: files[GRAPH][:-1]}, "corrupt"),
        ({**files, MANIFEST: later}, "later release"),
    ]:
        with pytest.raises(BadBundle, match=cause):
            SequenceModel.load(damaged, Runtime())


def test_serving_does_not_import_torch():
    script = "import sys, rulefuse.sequences.model; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
