"""The three networks. Each scores the labels and embeds the sentence on a unit sphere, where its distance
from what was taught says how familiar it is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional
from torch.nn.utils import rnn

from rulefuse.inference.model.features import Unit
from rulefuse.training.networks.familiarity import Familiarity
from rulefuse.training.networks.pretrained import Pretrained
from rulefuse.training.networks.transformer import Tap, Transformer

WIDTH = 64
HIDDEN = 128
DROPOUT = 0.3
WORD_DROPOUT = 0.15
SCALE = 20.0
NONE_LEVEL = 0.45
# The log odds that a unit of cosine is worth to a paper network.
PAPER_SLOPE = 10.0


class RuleTable(nn.Module):
    """A vector for each rule, or each state of a rule: its own, plus one shared by the rules of its intent.

    Adding the rows of the active features equals a dense layer over all of them, at a cost that does not
    grow with the rules. The shared part gives a meaning to a rule that no example happens to match.
    """

    owners: Tensor

    def __init__(self, owners: Sequence[int], width: int, gain: float) -> None:
        super().__init__()
        self.register_buffer("owners", torch.tensor(owners, dtype=torch.long))
        self.own = nn.Parameter(torch.zeros(len(owners), width))
        self.shared = nn.Parameter(torch.zeros(max(owners) + 1, width))
        self.gain = gain

    def forward(self, rows: Tensor) -> Tensor:
        own, shared = (
            functional.embedding(rows, self.own),
            functional.embedding(self.owners[rows], self.shared),
        )
        return self.gain * (own + shared)


class Network(nn.Module):
    """`lengths` is None where no sentence is padded."""

    unit: Unit = "words"
    # A tagger reads states of this width, which a forward pass leaves in `tap` while there is one.
    state_width = 0
    tap: Tap | None = None

    def __init__(self) -> None:
        super().__init__()
        self.tags: RuleTable | None = None
        self.states: RuleTable | None = None
        self.temperature = 1.0

    def encode(self, vectors: Tensor, lengths: Tensor | None, states: Tensor | None) -> tuple[Tensor, Tensor]:
        """Raw logits, and the sentence's embedding on the sphere."""
        raise NotImplementedError

    def odds(self, logits: Tensor, embedding: Tensor) -> Tensor:
        """The log odds that the sentence is in scope."""
        raise NotImplementedError

    @contextmanager
    def tapped(self, only: bool = False) -> Iterator[Tap]:
        self.tap = Tap(only)
        try:
            yield self.tap
        finally:
            self.tap = None

    def forward(
        self, vectors: Tensor, lengths: Tensor | None = None, states: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """What is served: calibrated logits, a familiarity that is one half at the cut, and the embedding."""
        logits, embedding = self.encode(vectors, lengths, states)
        return logits / self.temperature, self.odds(logits, embedding).sigmoid(), embedding


class AttentiveBlstm(nn.Module):
    """Equations 1 and 2 of the paper, over word vectors that a linear layer has narrowed."""

    def __init__(self, width: int, spread: float) -> None:
        super().__init__()
        self.spread = spread
        self.narrow = nn.Linear(width, WIDTH, bias=False)
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.attention = nn.Linear(2 * WIDTH, 2 * WIDTH, bias=False)
        nn.init.normal_(self.attention.weight, std=0.01)

    def forward(
        self, vectors: Tensor, lengths: Tensor | None, tap: Tap | None = None
    ) -> tuple[Tensor, Tensor]:
        """The sentence's features, and the attention that each word got."""
        words = functional.dropout(self.narrow(vectors) / self.spread, WORD_DROPOUT, self.training)
        if lengths is None:
            hidden = self.lstm(words)[0]
            scores = self.attention(hidden[:, -1:]) @ hidden.transpose(1, 2)
        else:
            hidden = padded_blstm(self.lstm, words, lengths)
            last = hidden.gather(1, (lengths - 1)[:, None, None].expand(-1, 1, 2 * WIDTH))
            scores = self.attention(last) @ hidden.transpose(1, 2)
            scores = scores.masked_fill(~_real(vectors, lengths)[:, None], -torch.inf)
        if tap:
            tap.states = torch.cat([vectors / self.spread, hidden], 2)
        attention = scores.softmax(2)
        return functional.dropout((attention @ hidden).flatten(1), DROPOUT, self.training), attention[:, 0]


def padded_blstm(lstm: nn.LSTM, words: Tensor, lengths: Tensor) -> Tensor:
    """Runs each direction with the padding behind it: exact, and several times faster than packing."""
    if torch.onnx.is_in_onnx_export():
        # Packing becomes the `sequence_lens` of one ONNX LSTM, which takes lengths in any order.
        packed = rnn.pack_padded_sequence(words, lengths, batch_first=True)
        return rnn.pad_packed_sequence(lstm(packed)[0], batch_first=True)[0]
    steps = torch.arange(words.shape[1], device=words.device)
    mirror = ((lengths[:, None] - 1 - steps) % len(steps))[:, :, None].expand_as(words)
    one_way = nn.LSTM(lstm.input_size, lstm.hidden_size, batch_first=True, device="meta")

    def run(suffix: str, inputs: Tensor) -> Tensor:
        weights = {name: getattr(lstm, name + suffix) for name, _ in one_way.named_parameters()}
        hidden: Tensor = functional_call(one_way, weights, inputs)[0]
        return hidden

    return torch.cat([run("", words), run("_reverse", words.gather(1, mirror)).gather(1, mirror)], 2)


class PaperNetwork(Network):
    """NNSC. With `states` it is INSTANCE (equation 4), and with `tags` it is WORD (equations 5 and 6)."""

    anchors: Tensor
    out_of_scope: Tensor | None

    def __init__(self, width: int, spread: float, labels: int) -> None:
        super().__init__()
        self.cut = 0.0
        self.register_buffer("anchors", torch.empty(0))
        self.register_buffer("out_of_scope", None)
        self.blstm = AttentiveBlstm(width, spread)
        self.hidden = nn.Linear(2 * WIDTH, HIDDEN)
        self.output = nn.Linear(HIDDEN, labels)

    def encode(self, vectors: Tensor, lengths: Tensor | None, states: Tensor | None) -> tuple[Tensor, Tensor]:
        return self.classify(self.blstm(vectors, lengths)[0], states), _unit(vectors.sum(1))

    def classify(self, features: Tensor, states: Tensor | None) -> Tensor:
        hidden = self.hidden(features) if states is None else self.hidden(features) + states
        logits: Tensor = self.output(functional.dropout(hidden.tanh(), DROPOUT, self.training))
        return logits

    def odds(self, logits: Tensor, embedding: Tensor) -> Tensor:
        """By the cosine to the nearest example, or none at all if an out-of-scope one is nearer."""
        nearest = (embedding @ self.anchors.T).amax(1)
        if self.out_of_scope is not None:
            nearest = nearest * ((embedding @ self.out_of_scope.T).amax(1) < nearest)
        return PAPER_SLOPE * (nearest - self.cut)


class CosineNetwork(Network):
    """Scores a label by the cosine to its centre, so that a score means the same in every project.

    Learnt centres lean away from off-topic text, and so measure familiarity best. The `means` of the labels'
    examples, where training sets them, are steadier, and count as much as the centres in the scores.
    """

    means: Tensor | None
    # Training sets it, once it has measured the project.
    familiarity: Familiarity

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.ones(labels, width))
        self.register_buffer("means", None)

    def embedding(self, vectors: Tensor, lengths: Tensor | None) -> Tensor:
        raise NotImplementedError

    def encode(self, vectors: Tensor, lengths: Tensor | None, states: Tensor | None) -> tuple[Tensor, Tensor]:
        raw = self.embedding(vectors, lengths)
        with torch.autocast(vectors.device.type, enabled=False):
            embedding = _unit(raw.float())
            return self.score(embedding), embedding

    def score(self, embedding: Tensor) -> Tensor:
        centres = _unit(self.centres) if self.means is None else (_unit(self.centres) + self.means) / 2
        return embedding @ (SCALE * centres).T

    def odds(self, logits: Tensor, embedding: Tensor) -> Tensor:
        odds: Tensor = self.familiarity(logits, embedding)
        return odds


class LightNetwork(CosineNetwork):
    """The sum of the word vectors, which is a good start with few examples, corrected by the BLSTM."""

    def __init__(self, width: int, spread: float, labels: int) -> None:
        super().__init__(width, labels)
        self.blstm = AttentiveBlstm(width, spread)
        self.state_width = width + 2 * WIDTH
        self.correction = nn.Linear(2 * WIDTH, width)
        nn.init.zeros_(self.correction.weight)
        nn.init.zeros_(self.correction.bias)

    def embedding(self, vectors: Tensor, lengths: Tensor | None) -> Tensor:
        bag = functional.dropout(_unit(vectors.sum(1)), WORD_DROPOUT, self.training)
        embedding: Tensor = bag + 0.1 * self.correction(self.blstm(vectors, lengths, self.tap)[0])
        return embedding


class EncoderNetwork(CosineNetwork):
    unit = "pieces"

    def __init__(self, pretrained: Pretrained, width: int, labels: int) -> None:
        super().__init__(width, labels)
        self.transformer = Transformer(pretrained)
        self.state_width = width * len(self.transformer.tapped)

    def embedding(self, vectors: Tensor, lengths: Tensor | None) -> Tensor:
        embedding: Tensor = self.transformer(vectors, lengths, self.tap)
        return embedding


def _unit(rows: Tensor) -> Tensor:
    """`functional.normalize` in fewer ONNX nodes, each of which costs the first stage a microsecond."""
    unit: Tensor = rows / torch.linalg.vector_norm(rows, dim=1, keepdim=True).clamp(min=1e-12)
    return unit


def _real(vectors: Tensor, lengths: Tensor) -> Tensor:
    return torch.arange(vectors.shape[1], device=vectors.device) < lengths[:, None]
