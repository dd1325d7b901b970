"""Chooses where a training runs."""

import os
from typing import Literal

import torch

from rulefuse.errors import TrainingError

Device = Literal["auto", "cpu", "cuda"]


def choose_device(wanted: Device) -> torch.device:
    """Trusts only a GPU that has computed: `is_available` counts devices, also those without kernels."""
    if wanted != "cpu":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # For runs that repeat.
        fault = probe(torch.device("cuda")) if torch.cuda.is_available() else "torch finds no GPU"
        if fault is None:
            return torch.device("cuda")
        if wanted == "cuda":
            raise TrainingError(
                f"RULEFUSE_DEVICE is cuda, but {fault}. Install a CUDA build of torch and check the "
                "NVIDIA driver, or set the device to auto."
            )
    return torch.device("cpu")


def probe(device: torch.device) -> str | None:
    """Why an LSTM, which needs cuDNN, and a product, which needs cuBLAS, cannot learn there."""
    try:
        states, _ = torch.nn.LSTM(2, 2, device=device)(torch.ones(3, 2, device=device))
        loss = (states @ states.T).sum()
        loss.backward()
        return None if loss.isfinite() else "torch gets wrong results on the GPU"
    except Exception as error:  # Not only RuntimeError: a broken install fails an assertion.
        cause = str(error).partition("\n")[0]
        return f"torch cannot compute on the GPU ({cause})"
