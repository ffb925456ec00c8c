"""The strategic selector under poisoning on Spambase (Hopkins et al., 1999)."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from advgame.files import fold_rows, split_rows
from advgame.selection import (
    Attacker,
    OneFeatureAttack,
    StrategicSelector,
    compare_selections,
    correlated_groups,
    mirroring_attack,
)
from benchmarks.corpora import spambase


def main():
    data = spambase()
    X, y = np.log1p(data.instances.to_numpy(dtype=float)), data.malicious
    train, test = split_rows(X, y)
    tables = {}
    for name, attack in ("one-feature", OneFeatureAttack()), ("mirror", mirroring_attack):
        for n_groups, max_groups in (12, None), (40, 3):
            selector = StrategicSelector(
                make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky")),
                correlated_groups(X[train], n_groups=n_groups),
                attackers=[Attacker(attack=attack, max_groups=max_groups)],
                cv=fold_rows(X[train], y[train], n_folds=3),
                max_fits=2000,
                random_state=0,
            ).fit(X[train], y[train])
            tables[name, f"{max_groups or 'all'} of {n_groups}"] = compare_selections(
                selector, X[train], y[train], X[test], y[test], budget=400
            )
    print(pd.concat(tables, names=["attack", "groups hit"]).round(3).to_string())


if __name__ == "__main__":
    main()
