"""Public names that a package imports on first use."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def import_on_use(package: str, **module_of: str) -> Callable[[str], Any]:
    """A `__getattr__` for `package` that finds each name in the submodule given for it."""

    def find(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{module_of[name]}"), name)

    return find
