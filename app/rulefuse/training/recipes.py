"""The recipes in `models/`: which network to train, on what, and for how long. No torch."""

import tomllib
from dataclasses import dataclass
from typing import Any, Literal

from rulefuse.errors import InvalidInput
from rulefuse.shipped import shipped

EncoderSize = Literal["small", "large"]

_FEW_EXAMPLES = 300


@dataclass(frozen=True)
class Scope:
    """What each measure adds to the log odds that a message is in scope. benchmarks/scope.py fits them."""

    # The message's three cosines, as `Head.scope` has them.
    centre: float
    example: float
    others: float
    # The mean cosine between examples of one intent, before training: a tight project's messages lie closer.
    cohesion: float
    # The logarithm of the number of intents: among many, no message can lie very close to one alone.
    labels: float
    bias: float


@dataclass(frozen=True)
class Recipe:
    """A file in `models/`. With `extends`, it starts from the fields of another.

    features       what the network sees of the rules
    augmentation   whether it learns from more than the examples
    epochs         with `min_steps` and `max_steps`, the length of training, in steps of 32 sentences
    learning_rate  the peak rate of AdamW
    hint_weight    what a matching hint adds to its intent's logit
    temperature    divides the logits, where there are too few examples to fit one
    feature_gain   how much faster the rule features learn than the other weights
    margin         how far the right intent's logit must lead in training
    smoothing      the share of each label that is spread over all the intents
    encoder_size   which default encoder it takes
    """

    name: str
    description: str
    network: Literal["paper", "light", "encoder"]
    features: Literal["none", "states", "tags"]
    augmentation: bool
    epochs: float
    min_steps: int
    max_steps: int
    learning_rate: float
    hint_weight: float
    temperature: float
    scope: Scope
    feature_gain: float = 1.0
    margin: float = 0.0
    smoothing: float = 0.0
    encoder_size: EncoderSize = "small"

    def gain(self, examples: int) -> float:
        """Strong features carry a paper network through few examples, but drown the words among many."""
        fading = max(_FEW_EXAMPLES / max(examples, _FEW_EXAMPLES), 0.25) ** 2
        return self.feature_gain * (fading if self.network == "paper" else 1)

    def steps(self, samples: int, batch: int) -> int:
        return min(max(round(self.epochs * samples / batch), self.min_steps), self.max_steps)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in shipped("models").glob("*.toml"))


def load_recipe(name: str) -> Recipe:
    names = recipe_names()
    if name not in names:
        raise InvalidInput(f"There is no recipe {name!r}. Choose one of: {', '.join(names)}.")
    fields = _fields(name)
    return Recipe(name, scope=Scope(**fields.pop("scope")), **fields)


def _fields(name: str) -> dict[str, Any]:
    own = tomllib.loads((shipped("models") / f"{name}.toml").read_text(encoding="utf-8"))
    return _fields(own.pop("extends")) | own if "extends" in own else own
