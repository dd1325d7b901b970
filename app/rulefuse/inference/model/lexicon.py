"""A pretrained encoder's frozen half: its subword tokenizer and its table of input vectors.

The table is looked up here, outside the ONNX graph, and is the same bytes in every model trained from one
encoder. So the store keeps it once, and a server holds it once however many projects use it.
"""

import hashlib
import re
import sys
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from itertools import accumulate, chain
from operator import itemgetter
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from rulefuse.data.artifacts import Files
from rulefuse.inference.model.arrays import Floats, from_npy
from rulefuse.text.tokenizer import is_unspaced
from rulefuse.text.writing import write_out, written

TOKENIZER = "lexicon/tokenizer.json"
TABLE, SCALES, COMMON = "lexicon/table.npy", "lexicon/scales.npy", "lexicon/common.npy"

_CACHED_WORDS, _LONGEST_CACHED = 8192, 32
# No piece spans a space, so a text is cut there and its chunks are remembered, each with its space.
_CHUNKS = re.compile(" ?[^ ]+").findall
_COMPARED_PIECES = 8192
_START, _END = itemgetter(0), itemgetter(1)
# Measured: a loaded tokenizer takes about this many times the size of its file.
_TOKENIZER_GROWTH = 25

_loaded: WeakValueDictionary[Hashable, "Lexicon"] = WeakValueDictionary()
_loading = threading.Lock()


class Lexicon:
    def __init__(self, files: Files) -> None:
        self._tokenizer = Tokenizer.from_buffer(files[TOKENIZER])
        self._table: NDArray[np.int8] = from_npy(files[TABLE])
        self._scales: Floats = from_npy(files[SCALES])
        self.width: int = self._table.shape[1]
        self.nbytes = (
            self._table.nbytes + _TOKENIZER_GROWTH * len(files[TOKENIZER]) + _CACHED_WORDS * self.width * 5
        )
        marked = self._tokenizer.encode("a")
        first, last = marked.sequence_ids.index(0), len(marked) - marked.sequence_ids[::-1].index(0)
        self.before, self.after = marked.ids[:first], marked.ids[last:]
        """The markers that the tokenizer puts around every text."""
        self._room = (self._tokenizer.truncation or {}).get("max_length", sys.maxsize) - len(self.after)
        self._chunk = lru_cache(_CACHED_WORDS)(partial(_chunk_pieces, self._tokenizer))
        common = from_npy(files[COMMON])
        # Not a method: a cache that held `self` would keep the table alive until the collector ran.
        self._vector = lru_cache(_CACHED_WORDS)(
            partial(_word_vector, self._tokenizer, self._table, self._scales, common, self.in_sentence)
        )

    @classmethod
    def shared(cls, files: Files) -> "Lexicon":
        key = cls, *(hashlib.sha256(files[name]).digest() for name in (TOKENIZER, TABLE, SCALES, COMMON))
        with _loading:
            lexicon = _loaded.get(key) or cls(files)
            _loaded[key] = lexicon
        return lexicon

    write_out = staticmethod(write_out)

    @staticmethod
    def in_sentence(word: str) -> str:
        """Byte-level tokenizers keep a whole word with the space before it. Others ignore that space."""
        return word if is_unspaced(word[0]) else " " + written(word)

    def __len__(self) -> int:
        return int(self._tokenizer.get_vocab_size())

    def piece(self, index: int) -> str:
        return str(self._tokenizer.decode([index])).strip()

    def count_pieces(self, word: str) -> int:
        return len(self._tokenizer.encode(self.in_sentence(word), add_special_tokens=False))

    def nearest(self, words: Sequence[str], count: int) -> list[list[tuple[int, float]]]:
        """For each word, the pieces whose vectors are most like its own, with their cosines."""
        vectors = self.word_vectors(words)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        pieces, cosines = [], []
        for start in range(0, min(len(self), len(self._table)), _COMPARED_PIECES):
            rows = self._table[start : min(start + _COMPARED_PIECES, len(self))].astype(np.float32)
            scores = vectors @ rows.T / np.linalg.norm(rows, axis=1).clip(1e-12)
            best = np.argpartition(-scores, min(count, len(rows) - 1))[:, :count]
            pieces.append(best + start)
            cosines.append(np.take_along_axis(scores, best, 1))
        found = zip(np.hstack(pieces).tolist(), np.hstack(cosines).tolist(), strict=True)
        return [sorted(zip(*row, strict=True), key=lambda pair: -pair[1])[:count] for row in found]

    def word_vectors(self, words: Sequence[str]) -> Floats:
        return np.frombuffer(bytearray().join(map(self._vector, words)), np.float32).reshape(-1, self.width)

    def word_sums(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """None of the sentences may be empty."""
        starts = [0, *accumulate(map(len, sentences[:-1]))]
        return np.add.reduceat(self.word_vectors(list(chain.from_iterable(sentences))), starts)

    def piece_vectors(
        self, words: Sequence[str], spans: Sequence[tuple[int, int]]
    ) -> tuple[Floats, list[tuple[int, int]]]:
        """The encoder's input for a sentence, and where each span of words lies among its pieces."""
        ids, moved = self.pieces(words, spans)
        return self._table.take(ids, 0) * self._scales.take(ids, 0), moved

    def pieces(
        self, words: Sequence[str], spans: Sequence[tuple[int, int]]
    ) -> tuple[list[int], list[tuple[int, int]]]:
        """A span that the encoder does not reach is empty."""
        text, places = self.write_out(words)
        ids, offsets, start = [*self.before], list[tuple[int, int, int]](), 0
        for chunk in _CHUNKS(text):
            own, within = (self._chunk if len(chunk) <= _LONGEST_CACHED else self._chunk.__wrapped__)(chunk)
            if spans:
                offsets += [
                    (start + first, start + last, i) for i, (first, last) in enumerate(within, len(ids))
                ]
            ids += own
            start += len(chunk)
        if len(ids) > self._room:
            ids, offsets = ids[: self._room], offsets[: self._room - len(self.before)]
        moved = []
        for first, last in spans:
            left = bisect_right(offsets, places[first][0], key=_END)
            right = bisect_left(offsets, places[last - 1][1], key=_START)
            moved.append((offsets[left][2], offsets[right - 1][2] + 1) if left < right else (0, 0))
        # A tokenizer that adds no markers can make nothing of a text, and a network needs a position.
        return ids + self.after or [0], moved


def _chunk_pieces(tokenizer: Tokenizer, chunk: str) -> tuple[list[int], list[tuple[int, int]]]:
    encoding = tokenizer.encode(chunk, add_special_tokens=False)
    return encoding.ids, encoding.offsets


def _word_vector(
    tokenizer: Tokenizer,
    table: NDArray[np.int8],
    scales: Floats,
    common: Floats,
    in_sentence: Callable[[str], str],
    word: str,
) -> bytes:
    """As bytes, so that one join makes a sentence's array.

    Leaves out the direction that all sentences share, which would make any two of them look alike.
    """
    encoding = tokenizer.encode(in_sentence(word), add_special_tokens=False)
    # SentencePiece puts a bare space before most Chinese characters, and it would outweigh them.
    ids = [i for i, piece in zip(encoding.ids, encoding.tokens, strict=True) if piece != "▁"] or [0]
    vector: Floats = (table[ids] * scales[ids]).sum(axis=0) / len(ids) ** 0.5
    vector -= (vector @ common) * common
    return vector.astype(np.float32).tobytes()
