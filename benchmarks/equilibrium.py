"""The Nash equilibrium on the phishing table's distinct rows, where any column changes for 1."""

import time

import pandas as pd

from advgame import FeatureCosts, Utilities
from advgame.equilibrium import empirical_equilibrium
from advgame.progress import track
from benchmarks.corpora import phishing


def main():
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


if __name__ == "__main__":
    main()
