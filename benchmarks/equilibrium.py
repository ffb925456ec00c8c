"""The Nash equilibrium on the phishing table's distinct rows, and on points in a plane."""

import time

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from advgame import FeatureCosts, Utilities
from advgame.core.progress import track
from advgame.equilibrium import empirical_equilibrium, nash_equilibrium
from benchmarks.corpora import phishing


def on_phishing():
    """Any column changes for 1."""
    data, rows = phishing(), []
    threat, utilities = FeatureCosts({}, default=1), Utilities(false_positive=-10)
    for reward in track([1, 2, 3, 5, 8], "Rewards"):
        start = time.perf_counter()
        found = empirical_equilibrium(data.instances, data.malicious, threat, reward, utilities)
        rows.append(
            {
                "reward": reward,
                "instances": len(found.instances),
                "moves": len(found.game.price),
                "classifier": round(found.classifier_utility, 3),
                "adversary": round(found.adversary_utility, 3),
                "larger regret": f"{max(found.classifier_regret, found.adversary_regret):.0e}",
                "seconds": round(time.perf_counter() - start, 1),
            }
        )
    print(pd.DataFrame(rows).to_string(index=False))


def in_a_plane(size=3000):
    """Costs are distances, so that many moves nearly tie."""
    random = np.random.default_rng(0)
    points = random.normal(size=(size, 2))
    risk = 1 / (1 + np.exp(-2 * points[:, 0]))
    traffic, costs = random.random((2, size)) * [1 - risk, risk], cdist(points, points)
    start = time.perf_counter()
    found = nash_equilibrium(*traffic, costs, reward=2)
    print(f"In a plane: {len(found.game.price):,} moves, {time.perf_counter() - start:.1f} s")
    print(found)


if __name__ == "__main__":
    on_phishing()
    in_a_plane()
