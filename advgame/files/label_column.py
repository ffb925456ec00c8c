"""Which labels in a file's label column are malicious."""

from collections.abc import Mapping

from advgame.core.class_names import is_class_word, is_malicious_name, label_key
from advgame.files.names import listing

_TRUTH = dict.fromkeys(["1", "true", "yes", "y", "t"], True) | dict.fromkeys(
    ["0", "false", "no", "n", "f"], False
)


def malicious_labels(
    counts: Mapping[str, int], column: str, positive: object, negative: object, notes: list[str]
) -> set[str]:
    """Which of a column's labels, given as keys with their counts, are malicious."""
    for option, value in (("positive", positive), ("negative", negative)):
        if value is not None and label_key(value) not in counts:
            raise ValueError(
                f"`{option}=` {str(value)!r} is not in column {column!r}, "
                f"which holds {listing(counts)}"
            )
    if negative is not None:
        rest = set(counts) - {label_key(negative)}
        if positive is not None and rest != {label_key(positive)}:
            raise ValueError(
                f"`positive=` and `negative=` disagree on {listing(counts)}; give only one"
            )
        return rest
    if positive is not None:
        return {label_key(positive)}
    if set(counts) == {"-1", "1"} and counts["-1"] != counts["1"]:
        # Either sign marks the bad class in common use.
        rarer = min(counts, key=counts.__getitem__)
        notes.append(f"Took {rarer}, the rarer class, as malicious; `positive=` names the other.")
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
            "name it with `positive=`, or the legitimate class with `negative=`"
        )
    return {label for label, verdict in verdicts.items() if verdict}
