"""Training needs packages that serving does not."""

from importlib.util import find_spec

from rulefuse.errors import TrainingError


def require_train_extra() -> None:
    if not all(map(find_spec, ("torch", "onnx"))):
        raise TrainingError(
            'This installation cannot train: install Rulefuse with its "train" extra '
            '(`pip install ".[train]"`), and restart it. Rules and trained models go on answering.'
        )
