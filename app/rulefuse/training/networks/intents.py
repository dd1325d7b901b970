"""The three networks. Each embeds a sentence, and has an output layer that its head starts from."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional
from torch.nn.utils import rnn

from rulefuse.inference.model.features import Unit
from rulefuse.training.networks.pretrained import Pretrained
from rulefuse.training.networks.transformer import Transformer

WIDTH = 64
HIDDEN = 128
DROPOUT = 0.3
WORD_DROPOUT = 0.15
SCALE = 20.0
NONE_LEVEL = 0.45
# The mean cosine between everyday sentences on different subjects. MiniLM's is just below it.
UNRELATED = 0.12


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
    """`lengths` is None where no sentence is padded. An embedding begins with a unit vector, as wide as the
    word vectors, and those of sentences that mean the same lie close."""

    unit: Unit = "words"

    def __init__(self) -> None:
        super().__init__()
        self.tags: RuleTable | None = None
        self.states: RuleTable | None = None

    def forward(self, vectors: Tensor, lengths: Tensor | None = None, states: Tensor | None = None) -> Tensor:
        raise NotImplementedError

    def logits(self, embedding: Tensor) -> Tensor:
        """What training scores."""
        raise NotImplementedError

    def output_layer(self, means: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The head's weights, biases and centres, given the mean unit vector of each label's examples."""
        raise NotImplementedError


class AttentiveBlstm(nn.Module):
    """Equations 1 and 2 of the paper, over word vectors that a linear layer has narrowed."""

    def __init__(self, width: int, spread: float) -> None:
        super().__init__()
        self.spread = spread
        self.narrow = nn.Linear(width, WIDTH, bias=False)
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.attention = nn.Linear(2 * WIDTH, 2 * WIDTH, bias=False)
        nn.init.normal_(self.attention.weight, std=0.01)

    def forward(self, vectors: Tensor, lengths: Tensor | None) -> tuple[Tensor, Tensor]:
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

    def __init__(self, width: int, spread: float, labels: int) -> None:
        super().__init__()
        self.width = width
        self.blstm = AttentiveBlstm(width, spread)
        self.hidden = nn.Linear(2 * WIDTH, HIDDEN)
        self.output = nn.Linear(HIDDEN, labels)

    def forward(self, vectors: Tensor, lengths: Tensor | None = None, states: Tensor | None = None) -> Tensor:
        """The sum of the word vectors, and then the last hidden layer."""
        return torch.cat([_unit(vectors.sum(1)), self.last_layer(self.blstm(vectors, lengths)[0], states)], 1)

    def last_layer(self, features: Tensor, states: Tensor | None) -> Tensor:
        hidden = self.hidden(features) if states is None else self.hidden(features) + states
        return functional.dropout(hidden.tanh(), DROPOUT, self.training)

    def logits(self, embedding: Tensor) -> Tensor:
        logits: Tensor = self.output(embedding[:, -HIDDEN:])
        return logits

    def output_layer(self, means: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return functional.pad(self.output.weight, (self.width, 0)).T, self.output.bias, means


class CosineNetwork(Network):
    """Scores a label by the cosine to its centre, so that a score means the same in every project."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.ones(labels, width))

    def logits(self, embedding: Tensor) -> Tensor:
        """With a last label, out of scope, whose fixed score a known message has to beat."""
        with torch.autocast(embedding.device.type, enabled=False):
            return SCALE * functional.pad(embedding @ _unit(self.centres).T, (0, 1), value=NONE_LEVEL)

    def output_layer(self, means: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        centres = _unit(self.centres)
        return SCALE * centres.T, centres.new_zeros(len(centres)), centres


class LightNetwork(CosineNetwork):
    """The sum of the word vectors, which is a good start with few examples, corrected by the BLSTM."""

    def __init__(self, width: int, spread: float, labels: int) -> None:
        super().__init__(width, labels)
        self.blstm = AttentiveBlstm(width, spread)
        self.correction = nn.Linear(2 * WIDTH, width)
        nn.init.zeros_(self.correction.weight)
        nn.init.zeros_(self.correction.bias)

    def forward(self, vectors: Tensor, lengths: Tensor | None = None, states: Tensor | None = None) -> Tensor:
        bag = functional.dropout(_unit(vectors.sum(1)), WORD_DROPOUT, self.training)
        return _unit(bag + 0.1 * self.correction(self.blstm(vectors, lengths)[0]))


class EncoderNetwork(CosineNetwork):
    unit = "pieces"
    common: Tensor

    def __init__(self, pretrained: Pretrained, width: int, labels: int) -> None:
        super().__init__(width, labels)
        self.transformer = Transformer(pretrained)
        self.state_width = width * len(self.transformer.tapped)
        self.register_buffer("common", torch.zeros(width))

    def forward(self, vectors: Tensor, lengths: Tensor | None = None, states: Tensor | None = None) -> Tensor:
        return self.with_word_states(vectors, lengths)[0]

    def with_word_states(self, vectors: Tensor, lengths: Tensor | None) -> tuple[Tensor, Tensor]:
        pooled, word_states = self.transformer(vectors, lengths)
        return _unit(_unit(pooled.float()) - self.common), word_states

    def rescale(self, unrelated: Tensor) -> None:
        """Takes away as much of what these embeddings share as brings their mean cosine down to the usual.

        Encoders differ widely in it, from under 0.1 to over 0.7. After this, the same constants suit all.
        """
        mean = unrelated.mean(0)
        shared = min(float(mean @ mean), 1 - 1e-6)
        left = (UNRELATED * (1 - shared) / ((1 - UNRELATED) * shared)) ** 0.5
        self.common = mean * max(1 - left, 0)

    def output_layer(self, means: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Learnt centres lean away from off-topic text, and so measure scope best. The means of the examples
        are steadier, and count as much in the ranking."""
        weights, biases, centres = super().output_layer(means)
        return (weights + SCALE * means.T) / 2, biases, centres


def _unit(rows: Tensor) -> Tensor:
    """`functional.normalize` in fewer ONNX nodes, each of which costs a light network a microsecond."""
    unit: Tensor = rows / torch.linalg.vector_norm(rows, dim=1, keepdim=True).clamp(min=1e-12)
    return unit


def _real(vectors: Tensor, lengths: Tensor) -> Tensor:
    return torch.arange(vectors.shape[1], device=vectors.device) < lengths[:, None]
