"""What to deploy: a mix of column subsets, or a simpler defence that does as well."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import BaseCrossValidator
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_consistent_length, column_or_1d

from advgame.core.arrays import Indices, Values
from advgame.selection.additive import partition_game
from advgame.selection.comparison import uniform_play
from advgame.selection.contest import Contest, Standing
from advgame.selection.draws import draw_rows, seed_from, seeded
from advgame.selection.encoded import EncodedFold, constant_like
from advgame.selection.encoding import TableEncoder
from advgame.selection.game import SelectionGame
from advgame.selection.groups import Columns, correlated_groups
from advgame.selection.measurement import (
    MeasuredPayoffs,
    QualityPayoffs,
    answer_rows,
    take_columns,
)
from advgame.selection.payoffs import check_budget
from advgame.selection.poisoning import Attack, OneFeatureAttack
from advgame.selection.rewards import Reward, named_reward, quality_under_attack
from advgame.selection.scoring import Scorer, read_scoring
from advgame.selection.sketch import SketchedPayoffs
from advgame.selection.solution import MatrixGame, Solution
from advgame.selection.strategies import Attacker, Mix, Strategy, attacker_types
from advgame.selection.subsets import CONSTANT
from advgame.selection.tables import held_out_splits

_BASELINES = "constant", "all features", "uniform play"
_ADVICE = {  # from the simplest defence to the most elaborate
    "constant": "No model beats a constant under this attack.",
    "all features": "Use all features: no selection does clearly better.",
    "uniform play": "Draw one column of each group uniformly: no tuned mix does clearly better.",
    "best fixed choice": "Use one fixed set of columns: no mix does clearly better.",
    "equilibrium": "Use the mix: draw one of its models for each row.",
}
_WIDE = 200


@dataclass(frozen=True, eq=False)
class Recommendation:
    """The defence that `recommend_selection` chose, fitted on the training rows.

    Attributes
    ----------
    name, advice : its row in `defences`, and the answer in plain words.
    mix, estimators : the chance of each `Strategy` that it plays, and their models.
    defences : for each defence, the `validation` worst case that decided; then, on the test rows,
        `clean`, `worst_case`, its standard `error`, and `exact` (every attack tried).
    columns, groups, solution, n_fits : the columns' names and partition, the game's `Solution` on
        the validation folds, and the fits that payoffs took.
    """

    name: str
    advice: str
    mix: Mix
    estimators: list[Any]
    defences: pd.DataFrame
    columns: list[Hashable]
    groups: list[list[int]]
    solution: Solution
    n_fits: int

    def predict(self, X: pd.DataFrame | ArrayLike) -> Values:
        """Each row's prediction by a model drawn from the operating system's entropy."""
        table = _table(X, self.columns)
        drawn = draw_rows(table, np.array(list(self.mix.values())), seed=None)
        return answer_rows(self.estimators, list(self.mix), drawn, table, "predict")

    def to_frame(self) -> pd.DataFrame:
        """Each model's probability, algorithm and columns. The constant has no columns."""
        rows = [(p, c.kind, [self.columns[f] for f in c.features]) for c, p in self.mix.items()]
        return pd.DataFrame(rows, columns=["probability", "learner", "features"])


def recommend_selection(
    estimator: BaseEstimator | Sequence[BaseEstimator],
    X_train: pd.DataFrame | ArrayLike,
    y_train: ArrayLike,
    X_test: pd.DataFrame | ArrayLike,
    y_test: ArrayLike,
    groups: Sequence[Sequence[Hashable]] | None = None,
    *,
    min_correlation: float = 0.6,
    attack: Attack | None = None,
    attackers: Sequence[Attacker] | None = None,
    reward: str | Reward = "quality",
    scoring: str | Scorer | None = None,
    cv: int | BaseCrossValidator | Iterable[tuple[Indices, Indices]] = 3,
    max_fits: int = 500,
    n_jobs: int | None = None,
    random_state: int | None = 0,
) -> Recommendation:
    """Choose the columns to learn from when the training rows may be tampered with.

    The learner takes any members of each group, so all features, uniform play and a constant are
    among its strategies. The simplest defence within sampling error of the best on the `cv`
    folds is chosen. The test rows only measure it.

    Parameters
    ----------
    estimator : one or several classifiers or regressors; a `TableEncoder` is put before each.
    X_train, y_train, X_test, y_test : dense tables (rows, columns) and their labels.
    groups, min_correlation, attack, attackers, scoring, cv, n_jobs : as for `StrategicSelector`.
    reward : with any but "quality", the equilibrium on offer is that of the paper's game.
    max_fits : about how many fits to spend on payoffs. One round of attacks is always played.
    random_state : seeds the folds, attacks and learners, but not the draws of `predict`.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> signal = np.random.default_rng(0).normal(size=600)
    >>> X, y = np.column_stack([signal, 2 * signal]), signal > 0
    >>> recommend_selection(LogisticRegression(), X[:400], y[:400], X[400:], y[400:]).name
    'all features'
    """
    check_budget(max_fits, "max_fits")
    worth, seed = named_reward(reward), seed_from(random_state)
    given = estimator if isinstance(estimator, list | tuple) else [estimator]
    learners = [seeded(learner, seed) for learner in given]
    if len({is_classifier(learner) for learner in learners}) != 1:
        raise ValueError("give at least one estimator, and only classifiers or only regressors")
    classify, scorer = is_classifier(learners[0]), read_scoring(learners, scoring)
    if sparse.issparse(X_train):
        raise ValueError("the table must be dense; StrategicSelector takes a sparse one")
    names = list(pd.DataFrame(X_train).columns)
    X, y, held_X, held_y = *_rows(X_train, y_train, names), *_rows(X_test, y_test, names)
    columns, types = Columns(names), attacker_types(attackers)
    parts = correlated_groups(X, min_correlation) if groups is None else columns.partition(groups)
    attacks = [
        (each.attack or attack or OneFeatureAttack(), each.space(parts, columns, i).features)
        for i, each in enumerate(types)
    ]
    game = partial(SelectionGame, parts, attackers=types, n_learners=len(learners), names=names)

    def contest(splits: Iterable[tuple[Any, Any, Any, Any]]) -> Contest:
        builders = [
            partial(EncodedFold.tampered, split[:2], split[2:], attacks, [seed, i])
            for i, split in enumerate(splits)
        ]
        if not builders:
            raise ValueError("cv gives no folds")
        payoffs = QualityPayoffs(learners, builders, scorer, quality_under_attack, n_jobs)
        folds: list[Any] = payoffs.folds
        # A sketched fit grows with the square of the width, so wide tables get fewer.
        effort = int(max_fits / 3 * min(1, _WIDE / max(len(folds[0].train_lines), 1)) ** 2)
        return Contest(game(payoffs), payoffs, game(SketchedPayoffs(folds, classify)), effort)

    validation = contest(held_out_splits(X, y, cv, classify, seed))
    real, choices = validation.payoffs, validation.game.choices
    budget = max_fits * 2 // 3 // real.n_folds
    count = max(max_fits // 64, 8)
    uniform = uniform_play(validation.game, np.random.default_rng(seed), 2 * count, count)
    sampled = "uniform play" if len(uniform) < choices.size else None
    everything = [{Strategy(tuple(range(len(names))), kind): 1.0} for kind in choices.kinds]
    solution = validation.solve([*everything, uniform, {CONSTANT: 1.0}], budget)
    fixed = {solution.best_fixed: 1.0}
    if reward == "hits":
        solution = partition_game(parts, attackers, names).solve()
    elif reward != "quality":
        paper = MeasuredPayoffs(learners, [], scorer, worth, n_jobs)
        paper.folds, paper.known = real.folds, real.known
        solution = game(paper).solve(budget=max(budget, 100), random_state=seed)
    # The mix and the fixed choice were picked for doing well against the pool so far.
    for mix in solution.mix, fixed:
        validation.aim(mix)
    pool = MatrixGame(
        real, [c for mix in everything for c in mix], validation.attacks, validation.game.prior
    )
    defences: dict[str, Mix] = {
        "equilibrium": solution.mix,
        "uniform play": uniform,
        "best fixed choice": fixed,
        "all features": max(everything, key=pool.floor),
        "constant": {CONSTANT: 1.0},
    }
    validated = validation.standings(defences, sampled)
    name = _simplest_of_the_best(validated)

    test = contest([(X, y, held_X, held_y)])
    test.attack(list(defences.values()), max_fits // 4)
    tested = test.standings(defences, sampled)
    rows = {
        each: {
            "validation": validated[each].worst_case,
            "clean": test.clean(mix),
            "worst_case": tested[each].worst_case,
            "error": tested[each].error(),
            "exact": test.exact(mix) and each != sampled,
        }
        for each, mix in defences.items()
    }
    return Recommendation(
        name,
        f"{_ADVICE[name]} {_confirmation(name, tested)}",
        defences[name],
        [_fitted(learners[kind], take_columns(X, used), y) for used, kind in defences[name]],
        pd.DataFrame.from_dict(rows, orient="index").rename_axis("defence"),
        names,
        parts,
        solution,
        len(real.known) * real.n_folds + len(test.payoffs.known),
    )


def _simplest_of_the_best(standings: dict[str, Standing]) -> str:
    def close(name: str, rival: str) -> bool:
        mine, other = standings[name], standings[rival]
        # A sample of uniform play is deployed as it is, so its luck earns it no more slack.
        error = np.linalg.norm(mine.deviations - other.deviations)
        # The search fitted its strategies to these folds, so they must lead by more.
        errors = 2 if name in _BASELINES and rival not in _BASELINES else 1
        return bool(other.worst_case - mine.worst_case <= errors * error + 1e-12)

    return next(name for name in _ADVICE if all(close(name, rival) for rival in standings))


def _confirmation(name: str, standings: dict[str, Standing]) -> str:
    """What the test rows say of the choice. They never change it."""
    mine = standings[name]
    leads = {
        other: (mine.worst_case - standings[other].worst_case, mine.error(standings[other]))
        for other in _BASELINES
        if other != name
    }
    if better := [other for other, (lead, error) in leads.items() if lead < -error - 1e-12]:
        return f"But on held-out rows it trails, by over a standard error: {', '.join(better)}."
    beaten = [other for other, (lead, error) in leads.items() if lead > 2 * error + 1e-12]
    findings = {
        "beats": beaten,
        "is within sampling error of": [o for o in leads if o not in beaten],
    }
    said = [f"it {finding}: {', '.join(names)}" for finding, names in findings.items() if names]
    return f"On held-out rows {'; '.join(said)}."


def _fitted(learner: Any, X: pd.DataFrame, y: Values) -> Any:
    model = make_pipeline(TableEncoder(), clone(learner)) if X.shape[1] else constant_like(learner)
    return model.fit(X, y)


def _table(X: Any, names: list[Hashable]) -> pd.DataFrame:
    table = pd.DataFrame(X)
    if list(table.columns) != names:
        raise ValueError("the columns must be those of the training rows, in the same order")
    if table.empty:
        raise ValueError(f"the table is empty: its shape is {table.shape}")
    return table


def _rows(X: Any, y: Any, names: list[Hashable]) -> tuple[pd.DataFrame, Values]:
    check_consistent_length(X, y)
    if len(y) < 3:
        raise ValueError("at least 3 training rows and 3 test rows are needed")
    return _table(X, names), column_or_1d(y)
