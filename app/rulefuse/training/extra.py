"""Training needs packages that serving does not."""

import os
from importlib.util import find_spec

from rulefuse.errors import TrainingError

_ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TORCH_CPP_LOG_LEVEL": "ERROR",
    # By default torch's threads spin for milliseconds while they wait for each other. On a machine that is
    # also serving, that takes the core from the very thread that they wait for.
    "GOMP_SPINCOUNT": "2000",
    "KMP_BLOCKTIME": "0",
}


def has_train_extra() -> bool:
    return all(map(find_spec, ("torch", "onnx")))


def require_train_extra() -> None:
    """Call it before importing them: it also sets the variables that they read when they load."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    if not has_train_extra():
        raise TrainingError(
            'This installation cannot train: install Rulefuse with its "train" extra '
            '(`pip install ".[train]"`), and restart it. Rules and trained models go on answering.'
        )
