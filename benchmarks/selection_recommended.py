"""What `recommend_selection` answers on three public tables, under three attacks."""

import sys
from time import process_time

import numpy as np

from advgame.selection import Attacker, OneFeatureAttack, mirroring_attack, recommend_selection
from advgame.selection.preparation import Task
from benchmarks.corpora import credit, phishing, spambase

TABLES = {
    "credit": (credit, lambda X: X),
    "spambase": (spambase, np.log1p),
    "phishing": (phishing, lambda X: X.astype(float)),  # its categories are -1, 0 and 1
}
ATTACKS = {
    "one-feature, 3": (OneFeatureAttack(), 3),
    "mirror, 1": (mirroring_attack, 1),
    "mirror, 3": (mirroring_attack, 3),
}


def main(tables):
    for name in tables:
        load, prepare = TABLES[name]
        data = load()
        task = Task(prepare(data.instances), data.malicious, "label", False, [])
        train, test, folds = task.splits(seed=1)
        rows = task.X.iloc[train], task.y[train], task.X.iloc[test], task.y[test]
        numbers = list(task.X.select_dtypes("number"))
        for title, (attack, max_groups) in ATTACKS.items():
            reach = numbers if attack is mirroring_attack else None
            attacker = Attacker(reach, max_groups=max_groups, attack=attack)
            start = process_time()
            answer = recommend_selection(
                task.learner("linear"), *rows, attackers=[attacker], cv=folds
            )
            print(f"\n{name}; {title}: {answer.n_fits} fits, {process_time() - start:.0f} s")
            print(answer.defences.round(3).to_string(), answer.advice, sep="\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or TABLES)
