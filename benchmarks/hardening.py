"""Plain and hardened logistic regression on Ling-Spam's ten folds, against an informed attacker."""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from advgame import AddLength, AddWords, Adversary, HardenedClassifier, Synonyms, Utilities
from advgame.core.progress import track
from benchmarks.corpora import lingspam

UTILITIES = Utilities(1, -10, -1, 1)
REWARD = 20
THREATS = {"add-words": AddWords, "add-length": AddLength, "synonyms": Synonyms.from_wordnet}


def text_model():
    return make_pipeline(CountVectorizer(binary=True, min_df=3), LogisticRegression())


def measure(model, threat):
    mail = lingspam()
    spam = mail.malicious
    clean, attacked = np.zeros((2, len(mail)), bool)
    seconds, exact = 0.0, True
    for train, test in track(mail.given_folds(), "Folds"):
        start = time.perf_counter()
        model.fit(mail.take(train).instances, spam[train])
        seconds += time.perf_counter() - start
        clean[test] = attacked[test] = model.predict(mail.take(test).instances)
        targets = test[spam[test]]
        attack = Adversary(model, threat, REWARD).attack(mail.take(targets).instances)
        attacked[targets] = model.predict(attack.instances)
        exact &= set(attack.status) <= {"optimal", "infeasible"}
    return {
        "utility": UTILITIES.score(spam, attacked),
        "missed": (spam & ~attacked).sum(),
        "blocked": (~spam & attacked).sum(),
        "exact": exact,
        "clean utility": UTILITIES.score(spam, clean),
        "clean missed": (spam & ~clean).sum(),
        "seconds a fit": seconds / 10,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threat", choices=THREATS, default="add-words")
    parser.add_argument("--seed", type=int, default=0, help="seeds the inner folds")
    arguments = parser.parse_args()
    threat = THREATS[arguments.threat]()
    hardened = HardenedClassifier(
        text_model(), threat, REWARD, utilities=UTILITIES, random_state=arguments.seed
    )
    hardened.fit(lingspam().instances[::10], lingspam().malicious[::10])  # loads compiled code
    models = {"plain": text_model(), "hardened": hardened}
    table = pd.DataFrame([measure(model, threat) for model in models.values()], list(models))
    table["fit ratio"] = table["seconds a fit"] / table.loc["plain", "seconds a fit"]
    print(table.round(4).to_string())


if __name__ == "__main__":
    main()
