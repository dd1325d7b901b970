"""Opens ONNX graphs on the chosen device. The only importer of onnxruntime."""

import os
from dataclasses import dataclass
from typing import Any, Literal

from rulefuse.errors import BadBundle, Unavailable

# onnxruntime reads this at import; without it, it sends telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

Device = Literal["cpu", "cuda"]
Session = Any

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"

# The ONNX graph `y = Relu(x)` on one float, opset 17: enough to see where a session really lands.
_PROBE = bytes.fromhex(
    "08083a330a0c0a0178120179220452656c751201675a0f0a0178120a0a08080112040a020801"
    "620f0a0179120a0a08080112040a02080142040a001011"
)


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
            session = onnxruntime.InferenceSession(graph, options, providers=providers)
        except Exception as error:  # onnxruntime's errors share no base class
            raise BadBundle(f"The model's ONNX graph cannot be loaded: {error}") from error
        if self.device == "cuda" and _CUDA not in session.get_providers():
            raise Unavailable("onnxruntime fell back to the CPU: check the NVIDIA driver, CUDA and cuDNN.")
        # The session keeps its graph's bytes only to start again on another device after a failed run.
        session.disable_fallback()
        session._model_bytes = None
        return session


def choose_runtime(wanted: Literal["auto", "cpu", "cuda"], threads: int) -> Runtime:
    """Trusts only a session that landed on the GPU: the GPU wheel lists CUDA even where it cannot use it."""
    if wanted == "cpu":
        return Runtime("cpu", threads)
    try:
        if _CUDA not in onnxruntime.get_available_providers():
            raise Unavailable("this onnxruntime has no CUDA support: replace it with onnxruntime-gpu.")
        onnxruntime.preload_dlls()
        runtime = Runtime("cuda", threads)
        runtime.open(_PROBE)
    except (Unavailable, BadBundle) as error:
        if wanted == "cuda":
            raise Unavailable(f"RULEFUSE_DEVICE is cuda, but {error.message}") from error
        return Runtime("cpu", threads)
    return runtime
