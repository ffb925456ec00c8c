"""The figures that an audit arrives at, which every report reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from advgame.auditing.assumptions import Assumptions
from advgame.auditing.baseline import Changes
from advgame.auditing.costs import quantile
from advgame.auditing.examples import Example
from advgame.auditing.hardening import Hardening
from advgame.auditing.numbers import Rate
from advgame.auditing.plan import no_plan
from advgame.core.arrays import Indices
from advgame.core.utilities import Utilities

_QUANTILES = {"min": 0.0, "q25": 0.25, "median": 0.5, "q75": 0.75, "max": 1.0}


@dataclass(frozen=True)
class Origin:
    """What was read, with which model and threat, in words for the head of a report.

    `rows` and `positives` count all that was read, of which a held-out part may be audited.
    `sources` names each audited row. `how_to_harden` is advice in the caller's own terms.
    """

    rows: int
    positives: int
    data: str
    model: str
    threat: str
    sources: Sequence[Any] | None = field(default=None, repr=False)
    how_to_harden: str = (
        "To measure what hardening would give, call with_defences with the training rows; "
        "HardenedClassifier fits such a model."
    )


class Performance(NamedTuple):
    """Mean utility, the share of malicious rows flagged, and the errors of each kind."""

    utility: float
    detection: float
    missed: int
    blocked: int


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    """The outcome of each audited row, and the figures that follow from those.

    Attributes
    ----------
    results : a DataFrame with a line per row; see `to_frame`.
    fixes : a DataFrame with a line per set of locked features.
    plan : for a table, a DataFrame with a line per column to lock, on top of those before it.
    retried : the positions of the evaded rows that were attacked again for `fixes`.
    examples : a few evasions in full.
    uses_reference : whether the caller passed `reference`, which states numbers' ranges or words.
    defences : the comparison of defences, or None if it was not run.
    defences_note : how it was run, or why not.
    missing_bounds : by column, what the threat would have to state to settle the unknown rows:
        "min", "max", "step" or "values".
    search, reason : which search ran, and why it suits the model.
    queries : the instances that the searches asked the model about, those for `fixes` included.
    assumptions : the prices, ranges and threshold that the proofs rest on, and the hashes.
    hardening : what a hardened model gives, or None if none was fitted.
    is_hardened : whether the audited model is itself a `HardenedClassifier`.
    changes : what differs from an earlier audit, or None; see `with_baseline`.
    """

    results: pd.DataFrame
    fixes: pd.DataFrame
    retried: Indices
    examples: list[Example]
    utilities: Utilities
    max_budget: float
    uses_reference: bool
    origin: Origin
    defences: pd.DataFrame | None = None
    defences_note: str = "Not compared: with_defences does that, given the training rows."
    missing_bounds: dict[str, list[str]] = field(default_factory=dict)
    search: str = ""
    reason: str = ""
    queries: int = 0
    plan: pd.DataFrame = field(default_factory=no_plan)
    assumptions: Assumptions = field(default_factory=Assumptions)
    hardening: Hardening | None = None
    is_hardened: bool = False
    changes: Changes | None = None

    @cached_property
    def outcomes(self) -> dict[str, int]:
        """How many rows have each outcome."""
        return dict(self.results["outcome"].value_counts(sort=False).items())

    @cached_property
    def positives(self) -> int:
        """The number of malicious rows audited."""
        return int(self.results["malicious"].sum())

    @property
    def negatives(self) -> int:
        """The number of legitimate rows audited."""
        return len(self.results) - self.positives

    @property
    def false_positive_rate(self) -> float:
        """The share of legitimate rows that are flagged; NaN if there are none."""
        return self.rates["false_positive"].value

    @cached_property
    def rates(self) -> dict[str, Rate]:
        """Detection "before", "after" and "proved", and "false_positive", with 95% intervals."""
        detected = {
            name: Rate.of(self.positives - getattr(self, name).missed, self.positives)
            for name in ("before", "after", "proved")
        }
        return detected | {"false_positive": Rate.of(self.outcomes["blocked"], self.negatives)}

    @cached_property
    def amounts(self) -> dict[str, float] | None:
        """Rewards summed by outcome, in "total" and "at_risk"; None unless they differ by row.

        All that is not proved to be caught is at risk.
        """
        if self.reward is not None:
            return None
        sums = self.results.groupby("outcome", observed=False)["reward"].sum()
        lost = {name: float(sums[name]) for name in ("missed", "evaded", "unknown")}
        at_risk, caught = sum(lost.values()), float(sums["caught"])
        return {"total": at_risk + caught, "at_risk": at_risk, **lost, "caught": caught}

    @cached_property
    def reward(self) -> float | None:
        """The reward, or None if it differs from row to row."""
        rewards = self.results["reward"][self.results["malicious"]].unique()
        return float(rewards[0]) if len(rewards) == 1 else None

    @property
    def before(self) -> Performance:
        """With no attacker."""
        return self._performance(self.positives - self.outcomes["missed"])

    @property
    def after(self) -> Performance:
        """Against the evasions that were found."""
        return self._performance(self.outcomes["caught"] + self.outcomes["unknown"])

    @property
    def proved(self) -> Performance:
        """What no attacker within the threat can lower: `after`, with unknown rows as missed."""
        return self._performance(self.outcomes["caught"])

    @property
    def exact(self) -> bool:
        """Whether every cost, and so the whole curve, is proved."""
        flagged = self._flagged
        return bool(np.all(flagged["lower_bound"] >= np.minimum(flagged["cost"], self.max_budget)))

    @property
    def cost_spread(self) -> dict[str, float]:
        """Quantiles of the cheapest evasion found, over the malicious rows that are flagged."""
        costs = self._flagged["cost"]
        return {
            name: quantile(costs, q) if len(costs) else np.nan for name, q in _QUANTILES.items()
        }

    def curve(self, budgets: ArrayLike | None = None) -> pd.DataFrame:
        """The security curve: a DataFrame with a line per budget.

        An attacker spends strictly less than its budget. `detection` and `utility` are against
        the evasions found, `proved_detection` and `proved_utility` against any; where they are
        equal the line is `exact`. By default the budgets are those at which a step ends: each
        line holds from just above the budget before it up to its own.
        """
        costs, bounds = (np.sort(self._flagged[name]) for name in ("cost", "lower_bound"))
        if budgets is None:
            steps = np.concatenate([costs, bounds, [0, self.reward or 0, self.max_budget]])
            budgets = np.unique(np.minimum(steps, self.max_budget))
        budgets = np.array(budgets, np.float64, ndmin=1)
        if not np.all(budgets >= 0):
            raise ValueError("a budget must be a number that is not negative")
        found, proved = (len(costs) - np.searchsorted(ends, budgets) for ends in (costs, bounds))
        return pd.DataFrame(
            {
                "budget": budgets,
                "detection": found / self.positives,
                "utility": self._utility(found),
                "proved_detection": proved / self.positives,
                "proved_utility": self._utility(proved),
                "exact": found == proved,
            }
        )

    def source(self, row: int) -> str:
        """The name of the row at this position."""
        return f"row {row}" if self.origin.sources is None else str(self.origin.sources[row])

    def to_frame(self) -> pd.DataFrame:
        """A line per audited row: its outcome, its cheapest evasion and the edits in words."""
        frame = self.results.copy()
        sources = self.origin.sources
        frame.insert(0, "source", frame.index if sources is None else sources)
        return frame

    @cached_property
    def _flagged(self) -> pd.DataFrame:
        outcome = self.results["outcome"]
        return self.results[["cost", "lower_bound"]][outcome.isin(["evaded", "caught", "unknown"])]

    def _performance(self, detected: int) -> Performance:
        missed, blocked = self.positives - detected, self.outcomes["blocked"]
        return Performance(self._utility(detected), detected / self.positives, missed, blocked)

    def _utility(self, detected: Any) -> Any:
        worth = self.utilities
        total = (
            detected * worth.true_positive
            + (self.positives - detected) * worth.false_negative
            + self.outcomes["blocked"] * worth.false_positive
            + self.outcomes["passed"] * worth.true_negative
        )
        return total / len(self.results)
