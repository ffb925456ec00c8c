"""The adversary's optimal strategy against a fitted model."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from advgame.adversary.attack import Attack, join_attacks
from advgame.adversary.chunk import Attacker, attack_chunk
from advgame.adversary.counts import CountAttacker
from advgame.adversary.tables import TableAttacker
from advgame.adversary.texts import TextAttacker, as_texts
from advgame.core.arrays import Floats
from advgame.core.instances import column, count_rows, take
from advgame.core.names import require_known
from advgame.scores import read_model
from advgame.scores.steps import refuse, require_columnwise
from advgame.scores.words import find_text_input
from advgame.threats import TableThreat, Threat
from advgame.threats.moves import check_cost, check_threat
from solvers import METHODS

DEFAULT_REWARD = 20.0
CHUNK_ROWS = 20_000
CHUNK_CHARACTERS = 16_000_000
CHUNK_CELLS = 16_000_000

type Reward = Any  # a number, one number per row, a column's name, or None


class Adversary:
    """Finds the cheapest edits that get each instance past a fitted model.

    Parameters
    ----------
    model : naive Bayes or a linear classifier, alone or in a pipeline. It is read here, so make
        a new adversary after refitting it.
    threat : what may change, and at what cost.
    reward : what an evasion is worth (the paper's ΔU_A); it must cost strictly less. A number,
        one per row, or a column's name. By default the threat's own reward, or else 20.
    method : the solver: "dp" or "highs" (exact), "discretized" or "greedy".
    pos_label : the malicious class; by default `classes_[1]`.
    feature_names : the words or names of a bare matrix's columns.
    text_column : which text to edit, if the model reads several columns of text.
    reference : a table whose values stand for those that a column can take, where neither the
        model nor the threat lists them.
    n_jobs : chunks of rows to attack at once, through joblib. Results do not depend on it.

    >>> from sklearn.pipeline import make_pipeline
    >>> from advgame import AddWords, NaiveBayes
    >>> model = make_pipeline(CountVectorizer(binary=True), NaiveBayes())
    >>> model = model.fit(["agenda today", "agenda notes", "pills today"], [0, 0, 1])
    >>> Adversary(model, AddWords()).attack(["pills"]).instances
    ['pills agenda']
    """

    def __init__(
        self,
        model: Any,
        threat: Threat,
        reward: Reward = None,
        method: str = "dp",
        *,
        pos_label: Any = None,
        feature_names: Sequence[str] | None = None,
        text_column: str | None = None,
        reference: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        require_known(str(method), METHODS, "method")
        check_threat(threat)
        self.model, self.threat, self.method, self.n_jobs = model, threat, method, n_jobs
        self.reward = getattr(threat, "reward", None) if reward is None else reward
        if self.reward is None:
            self.reward = DEFAULT_REWARD
        if np.ndim(self.reward) == 0 and not isinstance(self.reward, str):
            check_cost(self.reward, "the reward")
        self.target = target = read_model(model, pos_label)
        if feature_names is None:
            feature_names = getattr(target.first_step, "feature_names_in_", None)
        self._names = None if feature_names is None else list(map(str, feature_names))
        self.reference = None if reference is None else _as_instances(reference, False)
        self._locked: frozenset[str] = frozenset()
        self.words: TextAttacker | CountAttacker | None = None
        if isinstance(threat, TableThreat):
            if isinstance(target.first_step, CountVectorizer):
                raise refuse(target.steps[0], "it reads text, so use a threat such as AddWords()")
            require_columnwise(target.steps)
        elif text := find_text_input(target, text_column):
            self.words = TextAttacker(target, text, threat)
        else:
            self.words = CountAttacker.build(target, threat, self._names)

    def attack(self, instances: Any, reward: Reward = None, *, overshoot: float = 0.0) -> Attack:
        """Attack texts, or the rows of a DataFrame, an array or a sparse matrix.

        `reward` replaces the adversary's own. With `overshoot`, a flagged row's score must end
        that far below the threshold, and status and cost refer to that goal.
        """
        attack = join_attacks(list(self.attack_chunks(instances, reward, overshoot=overshoot)))
        if sparse.issparse(instances):
            return replace(attack, instances=attack.instances.asformat(instances.format))
        return attack

    def attack_chunks(
        self, instances: Any, reward: Reward = None, *, overshoot: float = 0.0
    ) -> Iterator[Attack]:
        """The attack on consecutive chunks of rows, for callers that cannot hold it all."""
        check_cost(overshoot, "overshoot")
        if np.isinf(overshoot):
            raise ValueError("overshoot must be finite")
        instances = self.read_instances(instances)
        if not count_rows(instances):
            raise ValueError("there are no instances to attack")
        rewards = self.rewards(instances, reward)
        attacker = self.attacker(instances)
        mutable = len(attacker.moves) if isinstance(attacker, TableAttacker) else 0
        chunks = self.chunks(instances, mutable)
        jobs = (
            delayed(attack_chunk)(
                attacker, self.target, take(instances, rows), rewards[rows], overshoot, self.method
            )
            for rows in chunks
        )
        n_jobs = self.n_jobs if len(chunks) > 1 else 1
        # Each batch carries one copy of the model, which can take as long to send as to attack.
        batch_size = int(np.clip(len(chunks) // (4 * effective_n_jobs(n_jobs)), 1, 4))
        run = Parallel(n_jobs, return_as="generator", batch_size=batch_size, max_nbytes=None)
        attacks: Iterator[Attack] = run(jobs)
        return attacks

    def without(self, features: Collection[str]) -> "Adversary":
        """The adversary that is left if these columns or words are locked against change."""
        locked = frozenset(map(str, [features] if isinstance(features, str) else features))
        adversary = copy(self)
        adversary._locked = self._locked | locked
        adversary.words = self.words and self.words.without(locked)
        return adversary

    def attacker(self, instances: Any) -> Attacker:
        """The part that turns these instances into problems and solutions into edits."""
        if self.words is not None:
            return self.words
        assert isinstance(self.threat, TableThreat)
        names = self.column_names(instances)
        table = TableAttacker.build(self.target, self.threat, names, instances, self.reference)
        return table.without(self._locked)

    def read_instances(self, instances: Any) -> Any:
        """`instances` in one of the forms that `advgame.core.instances` handles."""
        return _as_instances(instances, self._reads_texts)

    def chunks(self, instances: Any, columns: int = 0) -> list[slice]:
        """Runs of rows that are small enough to work on, with so many `columns` held densely."""
        most = min(CHUNK_ROWS, max(1, CHUNK_CELLS // max(1, columns)))
        return list(_chunks(instances, self._reads_texts, most))

    def rewards(self, instances: Any, reward: Reward = None, *, where: Any = True) -> Floats:
        """Each row's reward, of shape (n,); 0 outside the mask `where`."""
        reward = self.reward if reward is None else reward
        if isinstance(reward, str):
            if getattr(instances, "ndim", 1) != 2:
                raise ValueError(f"the reward names a column, {reward!r}, but texts have none")
            names = self.column_names(instances)
            require_known(reward, names, "reward column")
            reward = column(instances, names.index(reward))
        rows = count_rows(instances)
        if np.shape(reward) not in [(), (rows,)]:
            raise ValueError(f"mismatched lengths: {np.size(reward)} rewards for {rows} rows")
        rewards = pd.to_numeric(pd.Series(np.ravel(reward)), errors="coerce").to_numpy(np.float64)
        rewards = np.where(where, rewards, 0.0)
        if len(bad := np.flatnonzero(~(rewards >= 0))):
            raise ValueError(
                f"a reward must be a number that is not negative, but row {bad[0]} "
                f"has {np.ravel(reward)[bad[0]]}"
            )
        return np.broadcast_to(rewards, rows).copy()

    @property
    def _reads_texts(self) -> bool:
        return isinstance(self.words, TextAttacker) and self.words.column is None

    def column_names(self, table: Any) -> list[str]:
        if isinstance(table, pd.DataFrame):
            return list(map(str, table.columns))
        return self._names or list(map(str, range(table.shape[1])))


def _as_instances(instances: Any, reads_texts: bool) -> Any:
    if isinstance(instances, str | bytes):
        raise ValueError("pass a list of instances, not one string")
    if sparse.issparse(instances):
        return instances.tocsr()
    if not isinstance(instances, pd.DataFrame | pd.Series | np.ndarray):
        rows = np.asarray(instances) if hasattr(instances, "__array__") else instances
        if not isinstance(rows, Iterable):
            raise ValueError(f"pass a list or a table of instances, not {rows!r:.60}")
        instances = list(rows) if reads_texts else pd.DataFrame(rows).to_numpy()
    if not reads_texts and instances.ndim != 2:
        raise ValueError(
            "the model takes a table or a matrix. Reshape your data: a row per instance"
        )
    return instances


def _chunks(instances: Any, reads_texts: bool, most: int) -> Iterator[slice]:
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
