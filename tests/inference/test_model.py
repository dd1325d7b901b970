import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rulefuse.data.example import Example
from rulefuse.data.settings import DEFAULT_THRESHOLD
from rulefuse.errors import BadBundle
from rulefuse.inference.model.arrays import from_npz, to_npz
from rulefuse.inference.model.head import Head
from rulefuse.inference.model.intent_model import IntentModel, Message
from rulefuse.inference.runtime.engine import Task, run_all
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.text import tokenize
from tests.support.intent_model import (
    EXAMPLES,
    RULES,
    bank,
    load,
    message,
    probabilities,
    random_texts,
    rules_of,
)


@pytest.fixture(params=["instance", "fast", "default"])
def model(request, encoder_folder):
    return load(bank(encoder_folder, request.param))


def test_no_score_depends_on_batch_mates_or_other_threads(model):
    texts = random_texts(random.Random(0), 150, longest=30)
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(lambda text: probabilities(model, [text]), texts)))
    np.testing.assert_allclose(probabilities(model, texts), alone, atol=1e-4)


@pytest.mark.parametrize(
    "text", ["", "???", "x" * 5000, "balance " * 625, "𓀀 \x00 \ud800", "🎉", "成" * 5000], ids=range(7)
)
def test_any_text_gets_finite_scores(model, text):
    assert probabilities(model, [text]).sum() == pytest.approx(1, abs=1e-5)
    assert len(model.weigh(message(text), "balance")) == len(tokenize(text))


def test_an_empty_batch_is_answered(model):
    assert run_all([model.consult([], DEFAULT_THRESHOLD)]) == [[]]


@pytest.mark.parametrize("live", [RULES, "[other]\nmy\nwas\nlost card\n"])
def test_live_rules_never_shift_the_features(model, live):
    text, rules = "my lost card was blue", rules_of(live)
    scanned = Message(text, tokenize(text), rules.scan(tokenize(text)), rules.digest)
    np.testing.assert_array_equal(
        model.scorer.encode([scanned])[0].probabilities, probabilities(model, [text])[0]
    )


def test_the_telling_word_weighs_most(model):
    weights = model.weigh(message("so the balance then"), "balance")
    assert np.argmax(weights) == 2
    assert sum(weights) == pytest.approx(1)


def stages_taken(model, text, threshold=DEFAULT_THRESHOLD):
    """Whether each was cheap."""
    task, taken = Task(model.consult([message(text)], threshold)), []
    while task.stage:
        taken.append(task.stage.cheap)
        task.resume(task.stage.run(task.messages))
    return taken


def test_a_blstm_answers_a_short_message_on_the_event_loop_and_leaves_a_long_one(encoder_folder):
    model = load(bank(encoder_folder, "fast"))
    assert [stages_taken(model, text) for text in ("card gone", "card " * 100)] == [[True], [True, False]]


def test_the_estimate_settles_clear_answers_and_the_refusals_that_stay_refusals(encoder_folder):
    model = load(bank(encoder_folder, "default"))
    clear = ["show my balance", "purple giraffes juggle"]
    assert [stages_taken(model, text) for text in clear] == [[True], [True]]
    assert [stages_taken(model, text, threshold=0) for text in clear] == [[True], [True, False]]


def test_the_estimate_leaves_the_like_of_a_corrected_answer_to_the_encoder(encoder_folder):
    model = load(bank(encoder_folder, "default")).refitted([*EXAMPLES, Example("show my balance bike", None)])
    assert stages_taken(model, "show my balance") == [True, False]


def test_the_estimate_changes_few_of_the_encoders_answers(encoder_folder):
    model, texts = load(bank(encoder_folder, "default")), random_texts(random.Random(1), 500, longest=8)
    [served] = run_all([model.consult([message(text) for text in texts], DEFAULT_THRESHOLD)])
    assert sum(prediction.estimated for prediction in served) > 100
    both = np.array([[prediction.probabilities for prediction in served], probabilities(model, texts)])
    cascade, encoder = np.where(both[..., :-1].max(2) >= DEFAULT_THRESHOLD, both[..., :-1].argmax(2), -1)
    assert (cascade != encoder).mean() <= 0.01


def test_sifting_spares_the_encoder_and_loses_no_text_that_is_surely_in_scope(encoder_folder):
    model, texts = load(bank(encoder_folder, "default")), random_texts(random.Random(2), 500, longest=8)
    messages = [message(text) for text in texts]
    usual, sifted = run_all(model.consult(messages, DEFAULT_THRESHOLD, sifting) for sifting in (False, True))
    assert sum(p.estimated for p in sifted) > sum(p.estimated for p in usual)
    assert [p.probabilities[-1] <= 0.3 for p in sifted] == [p.probabilities[-1] <= 0.3 for p in usual]


def test_a_head_from_a_later_release_is_refused(encoder_folder):
    arrays = from_npz(bank(encoder_folder, "fast").files["head.npz"])
    with pytest.raises(BadBundle, match="later release"):
        Head.from_bytes(to_npz(arrays | {"version": 99}))


def test_a_damaged_or_missing_file_is_named(encoder_folder):
    files = bank(encoder_folder, "default").files
    for name, data in files.items():
        without = {other: files[other] for other in files if other != name}
        for broken in (without, without | {name: data[:-9]}):
            with pytest.raises(BadBundle, match=name.removesuffix(".json")):
                IntentModel.load(broken, Runtime())


@pytest.mark.parametrize("version", ["format", "tokenizer"])
def test_a_bundle_from_a_later_release_is_refused(encoder_folder, version):
    files = dict(bank(encoder_folder, "fast").files)
    files["manifest.json"] = json.dumps(json.loads(files["manifest.json"]) | {version: 99}).encode()
    with pytest.raises(BadBundle, match="later release"):
        IntentModel.load(files, Runtime())


def test_a_loaded_model_keeps_none_of_its_large_files(encoder_folder):
    files = bank(encoder_folder, "default").files
    large = [data for data in files.values() if len(data) > 10_000]
    before = list(map(sys.getrefcount, large))
    model = IntentModel.load(files, Runtime())
    assert list(map(sys.getrefcount, large)) == before
    assert model.nbytes > len(files["lexicon/table.npy"])


def test_serving_imports_no_torch():
    code = "import sys, rulefuse.bot, rulefuse.training.recipes; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
