"""Tables, boosted trees and costs that every side of the tree benchmark can state alike.

Categories are numbered and then treated as whole numbers, and no value may become blank.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

from advgame import Adversary, FeatureCosts
from benchmarks import corpora

TABLES = {"Spambase": corpora.spambase, "phishing": corpora.phishing, "credit": corpora.credit}
COSTS = ("flat", "per-unit")
# More than any evasion costs, because treecf takes no budget.
REWARD = 1e4


@cache
def split(table: str) -> list[Any]:
    """Training rows, held-out rows, and the labels of each."""
    data = TABLES[table]()
    rows = data.instances.copy()
    for name in rows.select_dtypes(exclude="number"):
        rows[name] = pd.factorize(rows[name], sort=True)[0]
    return train_test_split(rows, data.malicious.astype(int), test_size=0.3, random_state=0)


@cache
def boosted(table: str, trees: int, depth: int) -> XGBClassifier:
    rows, _, labels, _ = split(table)
    model = XGBClassifier(n_estimators=trees, max_depth=depth, learning_rate=0.1, n_jobs=1)
    return model.fit(rows, labels)


@cache
def random_forest(table: str) -> RandomForestClassifier:
    rows, _, labels, _ = split(table)
    return RandomForestClassifier(random_state=0).fit(rows, labels)


@dataclass(frozen=True, eq=False)
class Case:
    """A change costs 1 if `costs` is "flat", and otherwise 1 for each standard deviation.

    The `frozen` columns cannot change, and a row passes with a margin of `threshold` or less.
    """

    table: str
    model: Any
    costs: str
    frozen: tuple[str, ...] = ()
    threshold: float = 0.0

    @property
    def deviations(self) -> pd.Series:
        return split(self.table)[0].std().replace(0, 1)

    def threat(self) -> FeatureCosts:
        everything = pd.concat(split(self.table)[:2])
        return FeatureCosts(
            {
                name: ({"cost": 1} if self.costs == "flat" else {"per_unit": 1 / deviation})
                | {"min": float(everything[name].min()), "max": float(everything[name].max())}
                for name, deviation in self.deviations.drop(list(self.frozen)).items()
            }
        )

    def adversary(self) -> Adversary:
        return Adversary(self.model, self.threat(), REWARD)

    def flagged(self, most: int) -> pd.DataFrame:
        """Held-out malicious rows that the model flags."""
        _, rows, _, labels = split(self.table)
        return rows[np.logical_and(labels, self.model.predict(rows))][:most]
