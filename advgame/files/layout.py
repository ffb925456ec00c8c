"""The options that settle how a file is read."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """How a file is laid out. Whatever is left as `None` is worked out from the file."""

    encoding: str | None = None
    separator: str | None = None
    inside: str | None = None
    header: bool | None = None
    quotes: bool | None = None
    decimal: str | None = None
    skip_lines: int | None = None
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    sheet: str | None = None

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"`encoding={self.encoding!r}` is not a known encoding") from None
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"`decimal=` is '.' or ',', not {self.decimal!r}")
        if self.skip_lines is not None and self.skip_lines < 0:
            raise ValueError(f"`skip_lines=` cannot be negative, got {self.skip_lines}")
        if isinstance(self.categorical, str) or isinstance(self.ignore, str):
            raise ValueError("categorical and ignore take a list of column names, not one string")
