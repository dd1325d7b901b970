"""A GPU that is listed but cannot compute. These run on any machine, with a stand-in for that listing."""

import pytest
import torch

from rulefuse.errors import TrainingError, Unavailable
from rulefuse.inference.runtime.onnx import Runtime, choose_runtime, onnxruntime
from rulefuse.training.device import choose_device, probe


def test_both_probes_pass_on_a_device_that_works():
    Runtime("cpu").probe()
    assert probe(torch.device("cpu")) is None


def test_serving_does_not_trust_a_session_that_only_opens(monkeypatch):
    class Opens(onnxruntime.InferenceSession):
        def __init__(self, graph, options, providers):
            super().__init__(graph, options, providers=["CPUExecutionProvider"])

        def get_providers(self):
            return ["CUDAExecutionProvider"]

        def run(self, *_):
            raise RuntimeError("no kernel image is available")

    real = onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "InferenceSession", Opens)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    assert choose_runtime("auto", 1).device == "cpu"
    with pytest.raises(Unavailable, match="no kernel image"):
        choose_runtime("cuda", 1)
    monkeypatch.setattr(Opens, "run", real.run)
    assert choose_runtime("auto", 1).device == "cuda"


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_training_does_not_trust_a_gpu_that_is_only_counted(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    assert choose_device("auto").type == "cpu"
    with pytest.raises(TrainingError, match="cannot compute on the GPU"):
        choose_device("cuda")
