"""Hardened trees beside three simpler defences, on the two phishing games."""

import argparse
from time import process_time

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from advgame import Adversary, HardenedClassifier
from advgame.auditing.comparison.defences import DefenceTrainer
from advgame.hardened.threshold import Goal
from advgame.models.recipes import Scenario
from advgame.models.training import Training
from benchmarks import corpora
from benchmarks.defences import GAMES, PHISHER, REPORTED, TEST_SIZE
from benchmarks.hardening import REWARD, UTILITIES

TREES = LGBMClassifier(
    learning_rate=0.2, num_leaves=16, min_child_samples=10, reg_lambda=1, verbose=-1, n_jobs=1
)
ONE_HOT = OneHotEncoder(handle_unknown="ignore", sparse_output=False)


def thresholded(model, train, threat):
    """Trees that ignore the attacker, at the threshold that does best on attacked folds."""
    given = model, train.instances, train.malicious, threat, REWARD, UTILITIES, None, 0
    defence = DefenceTrainer(*given).threshold()
    return defence.adversary.model, defence.threshold


def plain(train, threat):
    return thresholded(make_pipeline(ONE_HOT, TREES), train, threat)


def monotone(train, threat):
    """No value of a column that can change counts towards innocence."""
    signs = [
        int(threat is not PHISHER or name not in REPORTED)
        for name, cells in train.instances.items()
        for _ in cells.unique()
    ]
    trees = clone(TREES).set_params(monotone_constraints=signs)
    return thresholded(make_pipeline(ONE_HOT, trees), train, threat)


def dropped(train, threat):
    kept = make_column_transformer((ONE_HOT, REPORTED))
    return thresholded(make_pipeline(kept, TREES), train, threat)


def hardened(train, threat):
    model = HardenedClassifier(make_pipeline(ONE_HOT, TREES), threat, REWARD, utilities=UTILITIES)
    return model.fit(train.instances, train.malicious), None


def default(train, threat):
    """The trees of `advgame train`."""
    scenario = Scenario(threat, REWARD, "phishing")
    training = Training(train.instances, train.malicious, scenario, "hardened", Goal(UTILITIES))
    return training.fit("hardened trees"), None


DEFENCES = {each.__name__: each for each in (plain, monotone, dropped, hardened, default)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=["phishing", "phishing-one-column"])
    parser.add_argument("defences", nargs="*", choices=DEFENCES, help="by default, all")
    parser.add_argument("--seed", type=int, default=0, help="of the split")
    arguments = parser.parse_args()
    threat = GAMES[arguments.game]()[1]
    train, test = corpora.phishing().split(TEST_SIZE, arguments.seed)
    print("| Defence | Attacked | Clean | Blocked | Unproved | Seconds |")
    for name in arguments.defences or DEFENCES:
        if name == "dropped" and threat is not PHISHER:
            continue  # every column can change
        start = process_time()
        model, threshold = DEFENCES[name](train, threat)
        seconds = process_time() - start
        rewards = np.where(test.malicious, REWARD, 0)
        attack = Adversary(model, threat).attack(test.instances, rewards, threshold=threshold)
        after = np.where(test.malicious, attack.flagged_after, attack.flagged_before)
        print(
            f"| {name} | {UTILITIES.score(test.malicious, after):.3f} "
            f"| {UTILITIES.score(test.malicious, attack.flagged_before):.3f} "
            f"| {after[~test.malicious].sum()} "
            f"| {(attack.status[test.malicious] == 'unknown').sum()} | {seconds:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
