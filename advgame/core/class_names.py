"""Telling which class is malicious from what it is called."""

import re

from advgame.core.names import spelling_key

_MALICIOUS = frozenset(
    {"abuse", "anomaly", "attack", "bad", "fake", "fraud", "fraudulent", "junk", "malicious"}
    | {"malware", "phish", "phishing", "phishy", "scam", "smishing", "spam", "spmsg"}
)
_LEGITIMATE = frozenset(
    {"benign", "clean", "genuine", "good", "ham", "inbox", "legit", "legitimate", "normal"}
    | {"ok", "real", "safe"}
)
_NEGATIONS = frozenset({"no", "non", "not"})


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
