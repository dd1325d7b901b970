"""Everyday English sentences on no one subject."""

from importlib.resources import files


def background() -> list[str]:
    lines = files(__package__).joinpath("background.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]
