"""Every defence against every attacker, on four corpora of text and the phishing table."""

import argparse

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from advgame import AddWords, FeatureCosts, compare_defences
from advgame.auditing.comparison import ATTACKERS
from advgame.auditing.comparison.defences import DefenceTrainer
from advgame.core.progress import track
from advgame.files import Dataset
from benchmarks import corpora
from benchmarks.hardening import REWARD, UTILITIES, text_model

TEST_SIZE = 0.3
# A phisher rewrites the address and the page, pays more for a certificate or a long registration,
# and cannot change what third parties report.
REPORTED = [
    "age_of_domain",
    "DNSRecord",
    "web_traffic",
    "Page_Rank",
    "Google_Index",
    "Links_pointing_to_page",
    "Statistical_report",
]
PHISHER = FeatureCosts(
    dict.fromkeys(REPORTED, "immutable")
    | {"SSLfinal_State": 10, "Domain_registeration_length": 10},
    default=5,
)


def lingspam():
    mail = corpora.lingspam()
    return text_model(), AddWords(), [tuple(map(mail.take, fold)) for fold in mail.given_folds()]


def distinct_texts(mail):
    labelled = dict(zip(mail.instances, mail.malicious, strict=True))
    labels = pd.Series(labelled).to_numpy()
    train, test, *labels = train_test_split(
        list(labelled), labels, test_size=TEST_SIZE, stratify=labels, random_state=0
    )
    return text_model(), AddWords(), [tuple(map(Dataset, (train, test), labels))]


def phishing(threat):
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    return model, threat, [corpora.phishing().split(TEST_SIZE)]


GAMES = {
    "lingspam": lingspam,
    "enron1": lambda: distinct_texts(corpora.enron1()),
    "spamassassin": lambda: distinct_texts(corpora.spamassassin()),
    "sms": lambda: distinct_texts(corpora.sms()),
    "phishing": lambda: phishing(PHISHER),
    "phishing-one-column": lambda: phishing(FeatureCosts({}, default=10)),
}


def pooled(model, threat, splits):
    """The splits' tables as one. Folds are nearly equal in size, so shares are averaged."""
    tables = [
        compare_defences(
            *(model, train.instances, train.malicious, test.instances, test.malicious),
            threat,
            REWARD,
            utilities=UTILITIES,
        )
        for train, test in track(splits, "Splits")
    ]
    how = {"utility": "mean", "missed": "sum", "blocked": "sum", "exact": "all"}
    cells = pd.concat(tables).groupby(["defence", "attacker"], sort=False)
    return cells.agg(how | {"detection_at_fpr": "mean"})


def aware_against_enumeration(model, threat, splits):
    """With one change to spend, the exact attack on the aware classifier is to try them all."""
    [(train, test)] = splits
    trainer = DefenceTrainer(
        model, train.instances, train.malicious, threat, REWARD, UTILITIES, None, 0
    )
    aware, table = trainer.aware().aware, test.instances
    flagged = aware.predict(table)
    for name in table:
        for value in train.instances[name].unique():
            caught = flagged & test.malicious
            flagged[caught] = aware.predict(table[caught].assign(**{name: value}))
    missed = (test.malicious & ~flagged).sum()
    return f"{UTILITIES.score(test.malicious, flagged):.3f} ({missed})"


def markdown(table):
    lines = [["defence", *ATTACKERS, "blocked", "detection at 1%"], ["---"] * (len(ATTACKERS) + 3)]
    for defence in table.index.unique("defence"):
        cells = table.loc[defence]
        described = [
            f"{cell.utility:.3f} ({cell.missed}){'' if cell.exact else ' †'}"
            for cell in cells.itertuples()
        ]
        detection = f"{cells.detection_at_fpr['informed']:.1%}"
        lines.append([defence, *described, str(cells.blocked["none"]), detection])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", choices=GAMES, help="by default, all")
    print("Utility (missed) by attacker; † is the best attack found. Detection: informed attacker.")
    for name in parser.parse_args().games or GAMES:
        model, threat, splits = GAMES[name]()
        malicious = pd.concat(pd.Series(test.malicious) for _, test in splits)
        print(
            f"\n{name}: {malicious.sum()} malicious and {(~malicious).sum()} innocent test rows\n"
        )
        print(markdown(pooled(model, threat, splits)), flush=True)
        if name == "phishing-one-column":
            print("\naware, informed, exact:", aware_against_enumeration(model, threat, splits))


if __name__ == "__main__":
    main()
