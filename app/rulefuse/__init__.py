"""Rulefuse: intent classification from word-level rules and a neural model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rulefuse.data.answer import Answer, Entity
from rulefuse.data.example import Example, Mark

if TYPE_CHECKING:
    from rulefuse.bot import Bot
    from rulefuse.client import Client

__all__ = ["Answer", "Bot", "Client", "Entity", "Example", "Mark"]


def __getattr__(name: str) -> Any:
    """These two load onnxruntime and httpx, which `rulefuse --help` should not wait for."""
    if name in ("Bot", "Client"):
        return getattr(import_module(f"rulefuse.{name.lower()}"), name)
    raise AttributeError(f"module 'rulefuse' has no attribute {name!r}")
