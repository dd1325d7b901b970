"""Each test skips unless both torch and onnxruntime land on a GPU."""

import random

import numpy as np
import pytest
import torch

from rulefuse.inference.runtime.onnx import choose_runtime
from rulefuse.training.recipes import recipe_names
from tests.support.intent_model import (
    RULES,
    guesses,
    load,
    probabilities,
    quickly,
    random_texts,
    rules_of,
    run,
)

pytestmark = pytest.mark.skipif(
    not torch.cuda.is_available() or choose_runtime("auto", 1).device != "cuda",
    reason="needs a GPU, a CUDA build of torch and onnxruntime-gpu",
)


@pytest.mark.parametrize("trained_on", ["cpu", "cuda"])
@pytest.mark.parametrize("name", recipe_names())
def test_a_model_trained_on_either_device_serves_on_either(encoder_folder, name, trained_on):
    trained = run(encoder_folder, quickly(name), rules=rules_of(RULES), device=trained_on)
    assert trained.report["device"] == trained_on
    on_cpu, on_gpu = load(trained, "cpu"), load(trained, "cuda")
    assert guesses(on_gpu, ["my account balance please", "someone took the card"]) == ["balance", "lost_card"]
    texts = random_texts(random.Random(0), 50)
    # The CPU multiplies an encoder's layers in 8 bits.
    tolerance = 0.05 if name in ("default", "large") else 2e-3
    np.testing.assert_allclose(probabilities(on_gpu, texts), probabilities(on_cpu, texts), atol=tolerance)
    alone = np.concatenate([probabilities(on_gpu, [text]) for text in texts])
    np.testing.assert_allclose(probabilities(on_gpu, texts), alone, atol=2e-3)


@pytest.mark.parametrize("name", ["word", "default"])
def test_a_seed_repeats_on_a_gpu(encoder_folder, name):
    first, second = (
        run(encoder_folder, quickly(name), rules=rules_of(RULES), device="cuda") for _ in range(2)
    )
    assert first.files == second.files
