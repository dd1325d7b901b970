"""Everyday sentences on no one subject, in a file for each language."""

from importlib.resources import files


def background(code: str = "en") -> list[str]:
    lines = files(__package__).joinpath(f"{code}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]
