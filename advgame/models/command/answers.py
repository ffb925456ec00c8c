"""Reading verdicts and scores from what a program printed, or from its exit status."""

import math
import re

from advgame.core.class_names import is_malicious_name
from advgame.models.command.process import CommandError, Reply

type Answer = tuple[bool, float]

_VERDICTS = dict.fromkeys(("1", "s", "true", "yes"), True) | dict.fromkeys(
    ("0", "h", "false", "no", "u", "unsure"), False
)
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_ANSWER = re.compile(rf"(?:([01]|[a-z][a-z _-]*?)(?:[\s,]+|$))?({_NUMBER})?")
# Filters tell spam, ham and unsure by these; bogofilter's errors start at 3.
_VERDICT_STATUSES = (0, 1, 2)
_QUOTED_CHARACTERS = 200


def read_answers(
    reply: Reply, count: int, cutoff: float | None, status: int | None, alone: bool
) -> list[Answer]:
    """Whether each of `count` instances is flagged, and its score or NaN.

    The exit status can be the verdict only on a message that was sent `alone`.
    """
    # A script that crashes exits with 1, which must not read as a message let through.
    crashed = reply.status and reply.complaint and len(reply.lines) < count
    if crashed or reply.status not in (*_VERDICT_STATUSES, status):
        how = f"status {reply.status}" if reply.status > 0 else f"signal {-reply.status}"
        said = f": {reply.complaint[-_QUOTED_CHARACTERS:]}" * bool(reply.complaint)
        raise CommandError(f"failed with {how}{said}")
    if status is not None or (alone and not reply.lines and cutoff is None):
        number = re.search(_NUMBER, reply.lines[0]) if len(reply.lines) == 1 else None
        return [(reply.status == (status or 0), float(number[0]) if number else math.nan)]
    if len(reply.lines) != count:
        raise CommandError(
            f"must print one line for each instance, but printed {len(reply.lines):,} for {count:,}"
        )
    return [_read_line(line, cutoff) for line in reply.lines]


def _read_line(line: str, cutoff: float | None) -> Answer:
    """A verdict, a score, or both.

    >>> _read_line("S 0.99", None), _read_line("not spam", None), _read_line("1", 5)
    ((True, 0.99), (False, nan), (False, 1.0))
    """
    quoted = repr(line[:_QUOTED_CHARACTERS])
    match = _ANSWER.fullmatch(line.lower()) if len(line) <= _QUOTED_CHARACTERS else None
    word, number = match.groups() if match else (None, None)
    if cutoff is not None and word in ("0", "1") and number is None:
        word, number = None, word
    score = float(number) if number else math.nan
    if word and (verdict := _VERDICTS.get(word, is_malicious_name(word))) is not None:
        return verdict, score
    if word or not number:
        raise CommandError(f"printed {quoted}, not a verdict such as spam or ham, nor a score")
    if cutoff is None:
        raise CommandError(f"printed the score {quoted} with no verdict; give `cutoff=`")
    return score > cutoff, score
