"""Telling which class is malicious from what it is called."""

import re
from collections.abc import Mapping

from advgame.files.names import listing, spelling_key

_MALICIOUS = frozenset(
    {"abuse", "anomaly", "attack", "bad", "fake", "fraud", "fraudulent", "junk", "malicious"}
    | {"malware", "phish", "phishing", "phishy", "scam", "smishing", "spam", "spmsg"}
)
_LEGITIMATE = frozenset(
    {"benign", "clean", "genuine", "good", "ham", "inbox", "legit", "legitimate", "normal"}
    | {"ok", "real", "safe"}
)
_NEGATIONS = frozenset({"no", "non", "not"})
_TRUTH = dict.fromkeys(["1", "true", "yes", "y", "t"], True) | dict.fromkeys(
    ["0", "false", "no", "n", "f"], False
)


def is_malicious_name(name: str) -> bool | None:
    """What a class, folder or column name says, or `None` if it says neither or both.

    >>> [is_malicious_name(name) for name in ("spam_2", "easy_ham", "NotSpam", "part1")]
    [True, False, False, None]
    """
    verdicts, negated = set(), False
    for word in re.findall("[a-z]+", spelling_key(name)):
        stem = re.sub("^(?:easy|hard|is|no[nt]?)?(.*?)s?$", r"\1", word)
        known = next((w for w in (word, stem) if w in _MALICIOUS or w in _LEGITIMATE), None)
        if known:
            negated |= known != word and word.startswith("no")
            verdicts.add((known in _MALICIOUS) != negated)
        negated = word in _NEGATIONS
    return verdicts.pop() if len(verdicts) == 1 else None


def is_class_word(value: str) -> bool:
    """Whether a cell is just the name of a class, such as 'spam'."""
    return spelling_key(value) in _MALICIOUS or spelling_key(value) in _LEGITIMATE


def label_key(value: object) -> str:
    """What all spellings of a label share: 1, '1.0' and '+1' are one label."""
    return re.sub(r"^\+?(-?\d+)(?:\.0*)?$", r"\1", spelling_key(value))


def malicious_labels(
    counts: Mapping[str, int], column: str, positive: object, notes: list[str]
) -> set[str]:
    """Which of a column's labels, given as keys with their counts, are malicious."""
    if positive is not None:
        if label_key(positive) not in counts:
            raise ValueError(
                f"--positive {str(positive)!r} is not in column {column!r}, "
                f"which holds {listing(counts)}"
            )
        return {label_key(positive)}
    if set(counts) == {"-1", "1"} and counts["-1"] != counts["1"]:
        # Either sign marks the bad class in common use.
        rarer = min(counts, key=counts.__getitem__)
        notes.append(f"Took {rarer}, the rarer class, as malicious; --positive names the other.")
        return {rarer}
    truth_is_malicious = is_malicious_name(column) is not False
    verdicts = {
        label: _TRUTH[label] == truth_is_malicious if label in _TRUTH else is_malicious_name(label)
        for label in counts
    }
    known = {verdict for verdict in verdicts.values() if verdict is not None}
    if len(counts) == 2 and len(known) == 1 and any(map(is_class_word, counts)):
        other = not known.pop()
        verdicts = {label: other if v is None else v for label, v in verdicts.items()}
    if None in verdicts.values():
        raise ValueError(
            f"cannot tell which of {listing(counts)} in column {column!r} is malicious; "
            "name it with --positive"
        )
    return {label for label, verdict in verdicts.items() if verdict}
