"""A route that takes a `CpuLimiter` is heavy."""

from rulefuse.server.api.heavy import CpuLimiter

__all__ = ["CpuLimiter"]
