"""Rulefuse: intent classification from word-level rules and a neural model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rulefuse.data.answer import Answer, Entity
from rulefuse.data.example import Example, Mark

if TYPE_CHECKING:
    from rulefuse.bot import Bot
    from rulefuse.client import AsyncClient, Client
    from rulefuse.conversation import Conversation

__all__ = ["Answer", "AsyncClient", "Bot", "Client", "Conversation", "Entity", "Example", "Mark"]


def __getattr__(name: str) -> Any:
    """These load onnxruntime, httpx and pydantic, which `rulefuse --help` should not wait for."""
    if name in ("AsyncClient", "Bot", "Client", "Conversation"):
        return getattr(import_module(f"rulefuse.{name.lower().removeprefix('async')}"), name)
    raise AttributeError(f"module 'rulefuse' has no attribute {name!r}")
