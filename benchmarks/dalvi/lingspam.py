"""Table 3 and Figure 1 of Dalvi et al.: Ling-Spam's ten folds, three threats, three utilities."""

from benchmarks.corpora import lingspam
from benchmarks.dalvi.protocol import parser, play_all, splits_of
from benchmarks.dalvi.report import report


def main():
    options = parser(__doc__).parse_args()
    data = lingspam(options.version)
    totals = play_all(splits_of(data, data.given_folds()), options, "Ling-Spam")
    name = f"dalvi_lingspam_{options.version}_{options.words}"
    report(totals, name, "Ling-Spam: 481 spam, 2412 ham")


if __name__ == "__main__":
    main()
