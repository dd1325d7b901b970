"""Finds and reads a pretrained encoder: a few data files, and never any code."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing
from torch import Tensor

from rulefuse.data.artifacts import Files
from rulefuse.errors import TrainingError
from rulefuse.inference.model.arrays import to_npy
from rulefuse.inference.model.features import MAX_WORDS
from rulefuse.inference.model.lexicon import COMMON, SCALES, TABLE, TOKENIZER
from rulefuse.text.languages import code_of, languages_of
from rulefuse.text.tokenizer import tokenize
from rulefuse.training.data.background import background
from rulefuse.training.recipes import EncoderSize

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ENCODERS: dict[EncoderSize, tuple[str, str]] = {
    "small": (ENGLISH, MULTILINGUAL),
    "large": (
        "sentence-transformers/all-mpnet-base-v2",
        "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    ),
}

_NEEDED = ("config.json", "tokenizer.json", "model.safetensors")
# As sentence-transformers writes them. Without these, the last layer is averaged and there is no prompt.
_OPTIONAL = ("1_Pooling/config.json", "config_sentence_transformers.json")
_TABLE = "embeddings.word_embeddings.weight"
_FOREIGN_SHARE = 0.05


@dataclass(frozen=True)
class Pretrained:
    """`weights` has everything but the word table, which is in `lexicon` as a bundle stores it."""

    config: dict[str, Any]
    weights: dict[str, Tensor]
    lexicon: Files
    spread: float
    pooling: Literal["mean", "cls"]


def default_encoder(language: str, texts: Sequence[str], size: EncoderSize = "small") -> str:
    """English is also what a project says when nobody set its language, so its words have a say."""
    sentences = [[token.word for token in tokenize(text)] for text in texts[:: len(texts) // 1_000 + 1]]
    words = [word for sentence in sentences for word in sentence]
    foreign = sum(word.isalpha() and not word.isascii() for word in words)
    english = code_of(language) == "en" and languages_of(language, sentences) == ("en",)
    for_english, for_others = _ENCODERS[size]
    return for_english if english and foreign <= _FOREIGN_SHARE * len(words) else for_others


def load_pretrained(encoder: str) -> Pretrained:
    config, tokenizer, weights = (_locate(encoder, name) for name in _NEEDED)
    try:
        return _read(config, tokenizer, weights, *(_optional(encoder, name) for name in _OPTIONAL))
    except Exception as error:  # tokenizers and safetensors raise plain Exception
        raise TrainingError(
            f"The encoder {encoder} cannot be read ({error}). Choose a BERT-style encoder such as {ENGLISH}."
        ) from error


def _locate(encoder: str, name: str) -> Path:
    if Path(encoder).is_absolute():
        if not (Path(encoder) / name).is_file():
            raise TrainingError(f"The encoder folder {encoder} has no {name}; it needs {', '.join(_NEEDED)}.")
        return Path(encoder) / name
    try:
        # The cached copy comes first, so that a seed repeats even after the hub's copy has changed.
        cached = try_to_load_from_cache(encoder, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(encoder, name))
    except Exception as error:  # the hub's, the network's and the disk's share no base class
        raise TrainingError(
            f"Could not download {name} of the encoder {encoder} from Hugging Face ({type(error).__name__}). "
            f"Check its id and the trainer's network, or copy {', '.join(_NEEDED)} to a folder on the "
            "trainer and name that folder as the encoder."
        ) from error


def _optional(encoder: str, name: str) -> dict[str, Any]:
    """The hub's cache also remembers that a file does not exist."""
    path: object = Path(encoder) / name
    if not Path(encoder).is_absolute() and (path := try_to_load_from_cache(encoder, name)) is None:
        with suppress(EntryNotFoundError):
            path = hf_hub_download(encoder, name)
    found = isinstance(path, str | Path) and Path(path).is_file()
    return dict(json.loads(Path(str(path)).read_bytes())) if found else {}


def _read(
    config_path: Path,
    tokenizer_path: Path,
    weights_path: Path,
    pooling: dict[str, Any],
    usage: dict[str, Any],
) -> Pretrained:
    config = json.loads(config_path.read_bytes())
    with safe_open(weights_path, "pt") as stored:
        names = stored.keys()
        prefix = next((name.removesuffix(_TABLE) for name in names if name.endswith(_TABLE)), None)
        if prefix is None:
            raise ValueError(f"it has no {_TABLE}")
        weights = {
            _modern(name.removeprefix(prefix)): stored.get_tensor(name).float()
            for name in names
            if name.startswith(prefix)
        }
    table = weights.pop(_TABLE)
    tokenizer = Tokenizer.from_file(str(tokenizer_path))
    if tokenizer.get_vocab_size() > len(table):
        raise ValueError(f"its tokenizer has {tokenizer.get_vocab_size()} pieces, its table {len(table)}")
    tokenizer.no_padding()
    prompts = usage.get("prompts") or {}
    # A message is a query, to an encoder that tells queries from documents.
    if prompt := prompts.get(usage.get("default_prompt_name")) or prompts.get("query"):
        _add_prompt(tokenizer, prompt)
    # Some families keep their first two positions for padding.
    tokenizer.enable_truncation(min(MAX_WORDS, config["max_position_embeddings"] - 2))
    scales = torch.linalg.vector_norm(table, torch.inf, dim=1, keepdim=True).clamp(min=1e-8) / 127
    everyday = [i for line in background() for i in tokenizer.encode(line, add_special_tokens=False).ids]
    common = torch.nn.functional.normalize(table[everyday].double().sum(0), dim=0)
    lexicon = {
        COMMON: to_npy(common.float().numpy()),
        TOKENIZER: tokenizer.to_str().encode(),
        TABLE: to_npy((table / scales).round_().to(torch.int8).numpy()),
        SCALES: to_npy(scales.numpy()),
    }
    spread = float(table.numpy()[:: len(table) // 1000 + 1].std())
    first = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    return Pretrained(config, weights, lexicon, spread, "cls" if first else "mean")


def _add_prompt(tokenizer: Tokenizer, prompt: str) -> None:
    """As markers that the tokenizer adds itself, so that serving need not know of it."""
    encoding = tokenizer.encode(prompt.strip())
    end = len(encoding) - encoding.special_tokens_mask[-1]
    markers = {"before": slice(end), "after": slice(end, None)}
    tokenizer.post_processor = TemplateProcessing(
        single="before $A after",
        special_tokens=[
            {"id": name, "ids": encoding.ids[part], "tokens": encoding.tokens[part]}
            for name, part in markers.items()
        ],
    )


def _modern(name: str) -> str:
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
