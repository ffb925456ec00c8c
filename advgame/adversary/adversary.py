"""The adversary's optimal strategy against a fitted model."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.parallel import delayed

from advgame.adversary.attack import Attack, join_attacks
from advgame.adversary.choice import Choice, choose_search
from advgame.adversary.options import Options
from advgame.adversary.problems import RowProblem, row_problems
from advgame.adversary.ties import attacker, is_tied
from advgame.core.arrays import Flags, Floats
from advgame.core.instances import Instances, as_instances, as_texts, column, count_rows, take
from advgame.core.labels import Label
from advgame.core.names import require_known
from advgame.core.workers import run_jobs
from advgame.scores import Model, read_model
from advgame.scores.calls import DEFAULT_TIMEOUT
from advgame.scores.opaque import OpaqueModel
from advgame.search.base import Search
from advgame.search.queries import DEFAULT_QUERIES
from advgame.search.statement import inexact
from advgame.spaces.tables import TableSpace
from advgame.threats import TableThreat, Threat
from advgame.threats.moves import DEFAULT_REWARD, check_cost, check_threat
from solvers import METHODS

CHUNK_ROWS = 20_000
CHUNK_CHARACTERS = 16_000_000
CHUNK_CELLS = 16_000_000

type Reward = ArrayLike | str | None


class Adversary:
    """Finds the cheapest edits that get each instance past a fitted model.

    Parameters
    ----------
    model : anything with a two-class `predict`. Its structure is read here, so make a new
        adversary after refitting it. A model that cannot be read is attacked by queries.
    threat : what may change, and at what cost.
    reward : what an evasion is worth (the paper's ΔU_A); it must cost strictly less. A number,
        one per row, or a column's name, for its value after the edits. By default the threat's
        own reward, or else 20.
    method : the solver: "dp" or "highs" (exact), "discretized" or "greedy".
    pos_label : the malicious class; by default the model's own `pos_label`, the class named
        like "spam" or "fraud", or else `classes_[1]`.
    feature_names : the words or names of a bare matrix's columns.
    text_column : which text to edit, if the model reads several columns of text.
    reference : a table that states the range of each column of numbers, where the threat does not;
        or texts, whose words can be added if the model shows no vocabulary.
    max_queries : the instances that a search by queries may ask about, on average a flagged row.
    query_timeout : the seconds that it waits for one call to the model.
    n_jobs : chunks of rows to attack at once, through joblib. Results do not depend on it.

    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from advgame import AddWords, NaiveBayes
    >>> model = make_pipeline(CountVectorizer(binary=True), NaiveBayes())
    >>> model = model.fit(["agenda today", "agenda notes", "pills today"], [0, 0, 1])
    >>> Adversary(model, AddWords()).attack(["pills"]).instances
    ['pills agenda']
    """

    model: Any
    threat: Threat
    method: str
    n_jobs: int | None
    options: Options

    def __init__(
        self,
        model: Any,
        threat: Threat,
        reward: Reward = None,
        method: str = "dp",
        *,
        pos_label: Label = None,
        feature_names: Sequence[str] | None = None,
        text_column: str | None = None,
        reference: Instances | None = None,
        n_jobs: int | None = None,
        max_queries: int = DEFAULT_QUERIES,
        query_timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        if not isinstance(max_queries, Integral) or max_queries < 1:
            raise ValueError(f"max_queries must be a whole number from 1, not {max_queries!r}")
        check_cost(query_timeout, "query_timeout")
        require_known(str(method), METHODS, "method")
        check_threat(threat)
        self.model: Any = model
        self.threat: Threat = threat
        self.method: str = method
        self.n_jobs: int | None = n_jobs
        stated = getattr(threat, "reward", None) if reward is None else reward
        self.reward: Reward = DEFAULT_REWARD if stated is None else stated
        if np.ndim(self.reward) == 0 and not isinstance(self.reward, str):
            check_cost(self.reward, "the reward")
        target = read_model(model, pos_label)
        self.target: Model = target
        if feature_names is None:
            feature_names = getattr(target.first_step, "feature_names_in_", None)
        names = None if feature_names is None else list(map(str, feature_names))
        if reference is not None:
            reference = as_instances(reference, target.reads_texts or None)
        self.options: Options = Options(
            method, names, text_column, reference, max_queries, query_timeout
        )
        choice = choose_search(target, threat, self.options)
        self._choice: Choice = choice
        if isinstance(asked := getattr(choice, "target", None), OpaqueModel):
            # A model that is only asked may not survive being copied, or called twice at once.
            self.target, self.n_jobs = asked, 1
        self._locked: frozenset[str] = frozenset()

    def attack(
        self,
        instances: Instances,
        reward: Reward = None,
        *,
        overshoot: float = 0.0,
        threshold: float | None = None,
        follow: bool = False,
    ) -> Attack:
        """Attack texts, or the rows of a DataFrame, an array or a sparse matrix.

        Parameters
        ----------
        reward : replaces the adversary's own.
        overshoot : a flagged row's score must end this far below the threshold. Status and cost
            then refer to that goal.
        threshold : attack the model as if it flagged the scores above this, not those above 0.
        follow : whether numbers given as `reward` rise and fall in proportion with the column that
            the adversary's own reward names.
        """
        chunks = self.attack_chunks(
            instances, reward, overshoot=overshoot, threshold=threshold, follow=follow
        )
        attack = join_attacks(list(chunks))
        if sparse.issparse(instances):
            return replace(attack, instances=attack.instances.asformat(instances.format))
        return attack

    def attack_chunks(
        self,
        instances: Instances,
        reward: Reward = None,
        *,
        overshoot: float = 0.0,
        threshold: float | None = None,
        follow: bool = False,
    ) -> Iterator[Attack]:
        """`attack` on consecutive chunks of rows, for callers that cannot hold it all."""
        check_cost(overshoot, "overshoot")
        for name, value in (("overshoot", overshoot), ("threshold", threshold or 0)):
            if not np.isfinite(value):
                raise ValueError(f"{name} must be finite")
        instances = self.read_instances(instances)
        if not count_rows(instances):
            raise ValueError("there are no instances to attack")
        rewards, search = self.rewards(instances, reward), self.search(instances)
        chunks = self.chunks(instances, search.space.cells_per_row)
        named = self.reward if reward is None or follow else reward
        solve = attacker(search, self.threat, named if isinstance(named, str) else None)
        jobs = (
            delayed(solve)(take(instances, rows), rewards[rows], overshoot, threshold)
            for rows in chunks
        )
        n_jobs = self.n_jobs if len(chunks) > 1 else 1
        # Each batch carries one copy of the model, which can take as long to send as to attack.
        batch_size = int(np.clip(len(chunks) // (4 * effective_n_jobs(n_jobs)), 1, 4))
        return run_jobs(jobs, n_jobs, batch_size)

    def problems(self, instances: Instances, reward: Reward = None) -> list[RowProblem]:
        """The problem of each flagged row, for additive scores, TF-IDF and trees.

        Raises a ValueError where no single problem states a row exactly: under queries, n-grams,
        ranges without a step, ties between columns, or edits that interact.
        """
        instances = self.read_instances(instances)
        if not count_rows(instances):
            return []
        if self.asks:
            raise inexact("the model cannot be read, and is attacked by queries")
        rewards, search = self.rewards(instances, reward), self.search(instances)
        named = self.reward if reward is None else reward
        if is_tied(search, named if isinstance(named, str) else None):
            raise inexact("the threat ties columns together, or an edit changes the reward")
        return [
            problem
            for rows in self.chunks(instances, search.space.cells_per_row)
            for problem in row_problems(search, take(instances, rows), rewards[rows], rows.start)
        ]

    def without(self, features: Collection[str]) -> Self:
        """The adversary that is left if these columns or words are locked against change."""
        adversary = copy(self)
        adversary._locked |= set(map(str, [features] if isinstance(features, str) else features))
        return adversary.among(None) if isinstance(self._choice, Search) else adversary

    def among(self, instances: Instances) -> Self:
        """The adversary that takes plausible values from these rows, whichever rows it attacks."""
        adversary = copy(self)
        adversary._choice, adversary._locked = self.search(instances), frozenset()
        return adversary

    def within(self, reference: Instances) -> Self:
        """This adversary with another `reference`."""
        adversary = copy(self)
        adversary.options = replace(self.options, reference=reference)
        adversary._choice = choose_search(self.target, self.threat, adversary.options)
        return adversary

    def search(self, instances: Instances) -> Search[Any]:
        """The search that attacks these instances."""
        search = self._choice if isinstance(self._choice, Search) else self._choice(instances)
        return search.on(search.space.without(self._locked)) if self._locked else search

    def follows(self, instances: Instances) -> bool:
        """Whether an edit of these instances can change their reward."""
        if not isinstance(self.reward, str):
            return False
        space = self.search(instances).space
        return isinstance(space, TableSpace) and bool(space.sources(self.reward) & set(space.moves))

    @property
    def asks(self) -> bool:
        """Whether the model is attacked by queries, since its structure cannot be read."""
        return isinstance(self.target, OpaqueModel)

    @property
    def edits_words(self) -> bool:
        return not isinstance(self.threat, TableThreat)

    def read_instances(self, instances: object) -> Instances:
        """`instances` in one of the forms that `advgame.core.instances` handles."""
        return as_instances(instances, self.target.reads_texts)

    def chunks(self, instances: Instances, columns: int = 0) -> list[slice]:
        """Runs of rows that are small enough to work on, with so many `columns` held densely."""
        most = min(CHUNK_ROWS, max(1, CHUNK_CELLS // max(1, columns)))
        return list(_chunks(instances, bool(self.target.reads_texts), most))

    def rewards(
        self, instances: Instances, reward: Reward = None, *, where: Flags | bool = True
    ) -> Floats:
        """Each row's reward, of shape (n,); 0 outside the mask `where`."""
        given: Any = self.reward if reward is None else reward
        if isinstance(given, str):
            if getattr(instances, "ndim", 1) != 2:
                raise ValueError(f"the reward names a column, {given!r}, but texts have none")
            names = self.options.column_names(instances)
            require_known(given, names, "reward column")
            given = column(instances, names.index(given))
        rows = count_rows(instances)
        if np.shape(given) not in [(), (rows,)]:
            raise ValueError(f"mismatched lengths: {np.size(given)} rewards for {rows} rows")
        rewards = pd.to_numeric(pd.Series(np.ravel(given)), errors="coerce").to_numpy(np.float64)
        rewards = np.where(where, rewards, 0.0)
        if len(bad := np.flatnonzero(~(rewards >= 0))):
            raise ValueError(
                f"a reward must be a number that is not negative, but row {bad[0]} "
                f"has {np.ravel(given)[bad[0]]}"
            )
        return np.broadcast_to(rewards, rows).copy()


def _chunks(instances: Instances, reads_texts: bool, most: int) -> Iterator[slice]:
    rows, start = count_rows(instances), 0
    while start < rows:
        size = min(most, rows - start)
        if reads_texts:
            lengths = np.cumsum(
                [len(t) for t in as_texts(take(instances, slice(start, start + size)))]
            )
            size = max(1, int(np.searchsorted(lengths, CHUNK_CHARACTERS, "right")))
        yield slice(start, start + size)
        start += size
