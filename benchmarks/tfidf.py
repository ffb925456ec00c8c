"""The share of rows proved against TF-IDF, and the time beside `predict`.

python -m benchmarks.tfidf [--rows N]
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from advgame import AddLength, AddWords, Adversary, Misspell, RemoveWords, Synonyms
from benchmarks.attack_speed import best_time
from benchmarks.corpora import enron1, lingspam


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300, help="the most held-out spam to attack")
    rows, lines = parser.parse_args().rows, []
    threats = AddWords(), RemoveWords(), Misspell(), AddLength(), Synonyms.from_wordnet()
    for name, corpus in (("Enron1", enron1()), ("Ling-Spam", lingspam())):
        train, test = corpus.split(0.4, 0)
        spam = [text for text, label in zip(test.instances, test.malicious, strict=True) if label]
        for sublinear, classifier in ((False, LogisticRegression()), (True, LinearSVC())):
            model = make_pipeline(TfidfVectorizer(sublinear_tf=sublinear), classifier)
            model.fit(train.instances, train.malicious)
            for threat in threats:
                texts = spam[: rows // 10 if isinstance(threat, Synonyms) else rows]
                adversary = Adversary(model, threat)
                adversary.attack(texts[:1])  # loads compiled kernels
                seconds, attack = best_time(partial(adversary.attack, texts), 2, 0.5)
                lines.append(
                    {
                        "corpus": name,
                        "model": type(classifier).__name__,
                        "threat": type(threat).__name__,
                        "rows": len(texts),
                        "% proved": 100 * np.isin(attack.status, ["optimal", "infeasible"]).mean(),
                        "x predict": seconds / best_time(partial(model.predict, texts), 3, 0.5)[0],
                    }
                )
    print(pd.DataFrame(lines).round(1).to_string(index=False))


if __name__ == "__main__":
    main()
