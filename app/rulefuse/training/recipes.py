"""The recipes in `models/`: which network to train, on what, and for how long. No torch."""

import math
import tomllib
from dataclasses import dataclass
from typing import Any, Literal

from rulefuse.errors import InvalidInput
from rulefuse.shipped import shipped

EncoderSize = Literal["small", "large"]

_FEW_EXAMPLES = 300
_MOST_GROWTHS = 12.5


@dataclass(frozen=True)
class Recipe:
    """docs/models.md says what each field does."""

    name: str
    description: str
    network: Literal["paper", "light", "encoder"]
    features: Literal["none", "states", "tags"]
    aids: bool
    epochs: float
    min_steps: int
    max_steps: int
    learning_rate: float
    hint_weight: float
    temperature: float
    familiar_at: float = 0.0
    familiar_growth: float = 0.01
    feature_gain: float = 1.0
    margin: float = 0.0
    smoothing: float = 0.0
    first_stage: str | None = None
    encoder_size: EncoderSize = "small"

    def gain(self, examples: int) -> float:
        """Strong features carry a paper network through few examples, but drown the words among many."""
        fading = max(_FEW_EXAMPLES / max(examples, _FEW_EXAMPLES), 0.25) ** 2
        return self.feature_gain * (fading if self.network == "paper" else 1)

    def cut(self, labels: int) -> float:
        """A paper network's. The more labels there are, the nearer to one any sentence falls by chance."""
        return self.familiar_at + self.familiar_growth * min(math.sqrt(labels), _MOST_GROWTHS)

    def steps(self, samples: int, batch: int) -> int:
        return min(max(round(self.epochs * samples / batch), self.min_steps), self.max_steps)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in shipped("models").glob("*.toml"))


def load_recipe(name: str) -> Recipe:
    names = recipe_names()
    if name not in names:
        raise InvalidInput(f"There is no recipe {name!r}. Choose one of: {', '.join(names)}.")
    return Recipe(name, **_fields(name))


def _fields(name: str) -> dict[str, Any]:
    own = tomllib.loads((shipped("models") / f"{name}.toml").read_text(encoding="utf-8"))
    return _fields(own.pop("extends")) | own if "extends" in own else own
