"""The drift experiment of Dalvi et al.: train on one corpus, test on the other, without priors.

Ling-Spam is its `bare` version here, since Enron1 is not lemmatised. The yardstick for each
corpus is ten-fold cross-validation within it, also without priors.
"""

import pandas as pd

from benchmarks.corpora import enron1, lingspam
from benchmarks.dalvi.enron import enron_splits
from benchmarks.dalvi.protocol import RESULTS, parser, play_all, splits_of
from benchmarks.dalvi.report import BARS


def main():
    arguments = parser(__doc__, lingspam=False)
    arguments.set_defaults(penalties=[10])
    options = arguments.parse_args()
    ling, enron = lingspam("bare"), enron1()
    experiments = {
        "Enron1 -> Enron1": enron_splits(),
        "Ling-Spam -> Enron1": [(ling, enron)],
        "Ling-Spam -> Ling-Spam": splits_of(ling, ling.given_folds()),
        "Enron1 -> Ling-Spam": [(enron, ling)],
    }
    totals = {
        name: play_all(splits, options, name, fit_prior=False)
        for name, splits in experiments.items()
    }
    for name, table in totals.items():
        shown = table[table.index.droplevel(["scenario", "penalty"]).isin(list(BARS))]
        print(f"\n{name}\n{shown[['missed', 'blocked', 'capped', 'utility']].round(3).to_string()}")
    RESULTS.mkdir(exist_ok=True)
    pd.concat(totals, names=["experiment"]).to_csv(RESULTS / f"dalvi_drift_{options.words}.csv")


if __name__ == "__main__":
    main()
