"""Matching names however they are spelled, and errors for mistyped ones."""

import unicodedata
from collections.abc import Collection
from difflib import get_close_matches

_MOST_LISTED = 12


def require_known(name: str, known: Collection[str], kind: str) -> None:
    """Raise an error that suggests the nearest name, unless `name` is known."""
    if name in known:
        return
    by_folded = {option.casefold(): option for option in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5):
        raise ValueError(f"unknown {kind} {name!r}; did you mean {by_folded[nearest[0]]!r}?")
    listed = ", ".join(map(repr, list(known)[:_MOST_LISTED]))
    more = ", ..." if len(known) > _MOST_LISTED else ""
    raise ValueError(f"unknown {kind} {name!r}; the choices are {listed}{more}")


def spelling_key(value: object) -> str:
    """What all spellings of a value share: 'Spam', ' spam.' and 'SPAM' have one key."""
    text = unicodedata.normalize("NFKC", str(value)).casefold()
    return " ".join(text.split()).rstrip(".") or text
