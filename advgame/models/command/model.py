"""The classifier that asks a program."""

import math
import shlex
from collections.abc import Iterator, Sequence
from typing import Self

import joblib
import numpy as np
from sklearn.utils.metaestimators import available_if

from advgame.core.arrays import Flags, Floats
from advgame.core.instances import Instances, as_instances, count_rows, take
from advgame.core.names import require_known
from advgame.models.command.answers import Answer, read_answers
from advgame.models.command.feeds import FEEDS
from advgame.models.command.process import CommandError, run_program

# So that one time limit suits any amount of data.
_ROWS_A_RUN = 2000


class CommandModel:
    """A filter that is run as a program, without a shell. Its classes are False and True.

    The program reads stdin and prints a line for each instance: a verdict (`spam` or `ham`, `1`
    or `0`, bogofilter's `S`, `H` or `U`), a score that rises with suspicion, or both.

    Parameters
    ----------
    command : the program and its arguments, as a list or quoted as in a shell.
    feed : "mail" runs it on each text, as a plain message; if it prints nothing, exit status 0
        flags and 1 or 2 passes. "mbox", "lines" (a text on each) and "csv" (a table with its
        header) give it up to 2,000 instances a run.
    timeout : the seconds that one run may take.
    cutoff : a score with no verdict is flagged above this.
    status : with "mail", the exit status that flags, whatever is printed.

    Examples
    --------
    >>> CommandModel("grep -q pills").predict(["cheap pills", "agenda"]).tolist()
    [True, False]
    """

    classes_ = np.array([False, True])

    def __init__(
        self,
        command: str | Sequence[str],
        feed: str = "mail",
        *,
        timeout: float = 60.0,
        cutoff: float | None = None,
        status: int | None = None,
    ) -> None:
        require_known(feed, FEEDS, "feed")
        try:
            words = shlex.split(command) if isinstance(command, str) else command
        except ValueError as error:
            raise ValueError(f"cannot read the command {command!r}: {error}") from None
        if not words:
            raise ValueError("the command is empty")
        if not timeout > 0:
            raise ValueError(f"`timeout=` must be above 0, not {timeout:g}")
        if cutoff is not None and not math.isfinite(cutoff):
            raise ValueError("`cutoff=` must be finite")
        if status is not None and feed != "mail":
            raise ValueError("`status=` is the verdict on one message, so it needs `feed='mail'`")
        self.arguments = list(map(str, words))
        self.feed, self.timeout, self.cutoff, self.status = feed, timeout, cutoff, status
        self.prints_scores = False
        self._latest: tuple[object, Floats] | None = None

    @property
    def reads_texts(self) -> bool:
        """Whether the instances are texts, rather than rows of a table."""
        return self.feed != "csv"

    def tried_on(self, instances: Instances) -> Self:
        """This model, after a run on the first instance has shown whether it prints scores."""
        first = take(as_instances(instances, self.reads_texts), slice(1))
        self.prints_scores = bool(np.isfinite(self.judge(first)[1]).all())
        return self

    def judge(self, instances: Instances) -> tuple[Flags, Floats]:
        """Whether each instance is flagged, and the score that was printed for it, or NaN."""
        answers = [answer for run in self._runs(instances) for answer in self._ask(*run)]
        return np.array([a[0] for a in answers], bool), np.array([a[1] for a in answers], float)

    def predict(self, instances: Instances) -> Flags:
        """Whether the program flags each instance, of shape (n,)."""
        flagged, scores = self.judge(instances)
        if self.prints_scores:
            self._latest = joblib.hash(instances), scores
        return flagged

    @available_if(lambda self: self.prints_scores)  # type: ignore[untyped-decorator]
    def decision_function(self, instances: Instances) -> Floats:
        """The printed scores less the `cutoff`, of shape (n,). Offered after `tried_on`."""
        # A search asks for verdicts and then for scores, and one run printed both.
        (asked, scores), self._latest = self._latest or (None, np.empty(0)), None
        if asked != joblib.hash(instances):
            scores = self.judge(instances)[1]
        return scores - (self.cutoff or 0.0)

    def __repr__(self) -> str:
        return f"CommandModel({shlex.join(self.arguments)!r}, {self.feed!r})"

    def _runs(self, instances: Instances) -> Iterator[tuple[bytes, int]]:
        """Each run's stdin, and the number of instances in it."""
        instances = as_instances(instances, self.reads_texts)
        size = 1 if self.feed == "mail" else _ROWS_A_RUN
        for start in range(0, count_rows(instances), size):
            part = take(instances, slice(start, start + size))
            yield FEEDS[self.feed](part).encode(errors="replace"), count_rows(part)

    def _ask(self, given: bytes, count: int) -> list[Answer]:
        try:
            reply = run_program(self.arguments, given, self.timeout)
            return read_answers(reply, count, self.cutoff, self.status, self.feed == "mail")
        except CommandError as error:
            raise type(error)(f"the command {self.arguments[0]} {error}") from None
