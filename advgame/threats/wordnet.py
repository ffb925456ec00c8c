"""Synonyms from WordNet's database files."""

from collections import defaultdict
from os import PathLike
from pathlib import Path

WORDNET_FOLDER = "/usr/share/wordnet"
_FILES = ("data.adj", "data.adv", "data.noun", "data.verb")


def read_wordnet(folder: str | PathLike[str]) -> dict[str, list[str]]:
    """For each word of two or more letters, the others that share one of its senses."""
    paths = [Path(folder, name) for name in _FILES if Path(folder, name).is_file()]
    if not paths:
        raise ValueError(
            f"no WordNet database in {folder}: expected files such as data.noun "
            "(on Debian and Ubuntu, install wordnet-base)"
        )
    synonyms: defaultdict[str, set[str]] = defaultdict(set)
    for path in paths:
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            try:
                words = _synset(line)
            except ValueError:
                raise ValueError(f"{path}, line {number}: not a WordNet synset") from None
            if len(words) > 1:
                for word in words:
                    synonyms[word] |= words
    return {word: sorted(others - {word}) for word, others in synonyms.items()}


def _synset(line: str) -> set[str]:
    """A line is: offset, file, type, word count in hex, then pairs of word and sense."""
    if not line or line.startswith(" "):  # the licence's lines are indented
        return set()
    _, _, _, count, rest = line.split(maxsplit=4)
    size = 2 * int(count, 16)
    # An adjective may carry a marker, as in "galore(ip)".
    words = (word.partition("(")[0].lower() for word in rest.split(maxsplit=size)[:size:2])
    return {word for word in words if word.isalpha() and len(word) > 1}
