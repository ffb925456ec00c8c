"""The progress bar that every long job shows."""

from collections.abc import Iterable

import rich.progress
from rich.console import Console


def track[T](
    items: Iterable[T], description: str, total: int | None = None, show: bool = True
) -> Iterable[T]:
    """Yield `items` behind a bar on stderr, which is drawn only on a terminal."""
    console = Console(stderr=True)
    if not (show and (console.is_terminal or console.is_jupyter)):
        return items
    return rich.progress.track(items, description, total=total, console=console, transient=True)
