"""The recipes in `models/`: which network to train, on what, and for how long. No torch."""

import tomllib
from dataclasses import dataclass
from typing import Literal

from rulefuse.errors import InvalidInput
from rulefuse.shipped import shipped


@dataclass(frozen=True)
class Recipe:
    name: str
    description: str
    network: Literal["blstm", "encoder"]


def recipe_names() -> list[str]:
    return sorted(path.stem for path in shipped("models").glob("*.toml"))


def load_recipe(name: str) -> Recipe:
    names = recipe_names()
    if name not in names:
        raise InvalidInput(f"There is no recipe {name!r}. Choose one of: {', '.join(names)}.")
    return Recipe(name, **tomllib.loads((shipped("models") / f"{name}.toml").read_text(encoding="utf-8")))
