"""Lets a package name its connector without importing it."""

from collections.abc import Callable
from importlib import import_module


def connector_of(package: str, *names: str) -> Callable[[str], object]:
    """For the package's `__getattr__`. The files source reads the exports of every warehouse, and
    must not wait for their clients to load."""

    def attribute(name: str) -> object:
        if name not in names:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.connector"), name)

    return attribute
