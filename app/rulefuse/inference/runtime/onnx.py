"""Opens ONNX graphs on the chosen device. The only importer of onnxruntime."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from weakref import WeakSet

import numpy as np

from rulefuse.errors import BadBundle, Unavailable

# onnxruntime reads this at import; without it, it sends telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

Device = Literal["cpu", "cuda"]
Session = Any

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"

# The ONNX graph `h = LSTM(x, w, w); y = Gemm(h, h)`, opset 17. The one needs cuDNN, the other cuBLAS.
_PROBE = bytes.fromhex(
    "08083aa5010a280a01780a01770a0177120012016822044c53544d2a120a0b68696464656e5f73697a651802a001020a0f0a"
    "01681201662207466c617474656e0a1e0a01660a0166120179220447656d6d2a0d0a067472616e73421801a001021201675a"
    "170a017812120a100801120c0a0208030a0208010a0208025a170a017712120a100801120c0a0208010a0208080a02080262"
    "130a0179120e0a0c080112080a0208010a02080142040a001011"
)

_SESSIONS: WeakSet[Session] = WeakSet()


def _keep_sessions() -> None:
    """A forked child lacks a session's threads. It computes without them, but would hang on freeing it."""
    for session in _SESSIONS:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_sessions)


@dataclass(frozen=True)
class Runtime:
    device: Device = "cpu"
    threads: int = 1

    def open(self, graph: bytes) -> Session:
        options = onnxruntime.SessionOptions()
        # The default thread count ignores container quotas, and idle threads spin.
        options.intra_op_num_threads = self.threads
        options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        # TF32 would make scores differ from the CPU's in the third digit.
        providers = [(_CUDA, {"use_tf32": "0"}), _CPU] if self.device == "cuda" else [_CPU]
        try:
            with _as_file(graph) as source:
                session = onnxruntime.InferenceSession(source, options, providers=providers)
        except Exception as error:  # onnxruntime's errors share no base class
            raise BadBundle(f"The model's ONNX graph cannot be loaded: {error}") from error
        if self.device == "cuda" and _CUDA not in session.get_providers():
            raise Unavailable("onnxruntime fell back to the CPU: check the NVIDIA driver, CUDA and cuDNN.")
        session.disable_fallback()  # Or a failed run would quietly start again on the CPU.
        if self.threads > 1:
            _SESSIONS.add(session)
        return session

    def probe(self) -> None:
        """A session that opens proves nothing: kernels and cuDNN are looked for only at the first run."""
        session = self.open(_PROBE)
        inputs = {"x": np.ones((3, 1, 2), np.float32), "w": np.full((1, 8, 2), 0.25, np.float32)}
        try:
            [found] = session.run(None, inputs)
        except Exception as error:
            raise Unavailable(f"onnxruntime cannot compute on the GPU: {error}") from error
        if not np.allclose(found, Runtime().open(_PROBE).run(None, inputs)[0], atol=1e-3):
            raise Unavailable("onnxruntime gets wrong results on the GPU.")


@contextmanager
def _as_file(graph: bytes) -> Iterator[str | bytes]:
    """A session keeps for life the bytes that it is given, but not a file's, so one in memory is better."""
    if hasattr(os, "memfd_create") and Path("/proc/self/fd").is_dir():
        with os.fdopen(os.memfd_create("graph"), "wb") as file:
            file.write(graph)
            file.flush()
            yield f"/proc/self/fd/{file.fileno()}"
    else:
        yield graph


def choose_runtime(wanted: Literal["auto", "cpu", "cuda"], threads: int) -> Runtime:
    """Trusts only a GPU that has computed: the GPU wheel lists CUDA even where it cannot use it."""
    if wanted == "cpu":
        return Runtime("cpu", threads)
    try:
        if _CUDA not in onnxruntime.get_available_providers():
            raise Unavailable("this onnxruntime has no CUDA support: replace it with onnxruntime-gpu.")
        onnxruntime.preload_dlls()
        runtime = Runtime("cuda", threads)
        runtime.probe()
    except (Unavailable, BadBundle) as error:
        if wanted == "cuda":
            raise Unavailable(f"RULEFUSE_DEVICE is cuda, but {error.message}") from error
        return Runtime("cpu", threads)
    return runtime
