"""A tiny random encoder, so that a test can train in a second or two with no download."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import BertWordPieceTokenizer

WIDTH = 128
_LETTERS = string.ascii_lowercase + string.digits
_PAIRS = [a + b for a in string.ascii_lowercase for b in string.ascii_lowercase]
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"] + [
    mark + piece for mark in ("", "##") for piece in (*_LETTERS, *_PAIRS)
]


def tiny_encoder(folder: Path) -> Path:
    """Writes a one-layer BERT whose pieces are letters and their pairs. It knows spelling, not meaning."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    weights = {
        "embeddings.word_embeddings.weight": rng.normal(0, 0.05, (len(PIECES), WIDTH)),
        "embeddings.position_embeddings.weight": rng.normal(0, 0.002, (130, WIDTH)),
        "embeddings.token_type_embeddings.weight": np.zeros((2, WIDTH)),
    }
    layer = "encoder.layer.0"
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights |= {f"{name}.LayerNorm.weight": np.ones(WIDTH), f"{name}.LayerNorm.bias": np.zeros(WIDTH)}
    attention = [f"attention.{part}" for part in ("self.query", "self.key", "self.value", "output.dense")]
    for name in (*attention, "intermediate.dense", "output.dense"):
        weights[f"{layer}.{name}.weight"] = rng.normal(0, 0.02, (WIDTH, WIDTH))
        weights[f"{layer}.{name}.bias"] = np.zeros(WIDTH)
    save_file({name: w.astype(np.float32) for name, w in weights.items()}, folder / "model.safetensors")
    config = {
        "model_type": "bert",
        "vocab_size": len(PIECES),
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
        "max_position_embeddings": 130,
    }
    (folder / "config.json").write_text(json.dumps(config))
    BertWordPieceTokenizer({piece: i for i, piece in enumerate(PIECES)}).save(str(folder / "tokenizer.json"))
    return folder.resolve()
