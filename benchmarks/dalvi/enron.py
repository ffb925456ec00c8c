"""Figure 2 of Dalvi et al., with Enron1 in place of their second corpus."""

from advgame.files import fold_rows
from benchmarks.corpora import enron1
from benchmarks.dalvi.protocol import parser, play_all, splits_of
from benchmarks.dalvi.report import report


def enron_splits():
    data = enron1()
    return splits_of(data, fold_rows(data.instances, data.malicious, n_folds=10))


def main():
    options = parser(__doc__, lingspam=False).parse_args()
    totals = play_all(enron_splits(), options, "Enron1")
    report(totals, f"dalvi_enron_{options.words}", "Enron1: 1500 spam, 3672 ham")


if __name__ == "__main__":
    main()
