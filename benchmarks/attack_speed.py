"""`Adversary.attack` on Ling-Spam's spam against the pipeline's own `predict` on the same texts.

python -m benchmarks.attack_speed
"""

from functools import partial
from time import perf_counter

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from advgame import AddLength, AddWords, Adversary, NaiveBayes, RemoveWords, Synonyms, Utilities
from advgame.core.progress import track
from benchmarks.corpora import lingspam


def best_time(call, repeats=5, patience=5.0):
    """The shortest of several runs after a first that warms up, and the result."""
    result, times = call(), []
    while len(times) < repeats and sum(times) < patience:
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return min(times), result


def main():
    mail = lingspam()
    spam = mail.take(mail.malicious.nonzero()[0]).instances
    utilities = Utilities(false_positive=-10)
    bayes = partial(NaiveBayes, utilities=utilities)
    models = {
        "Bernoulli": make_pipeline(CountVectorizer(binary=True), bayes()),
        "multinomial": make_pipeline(CountVectorizer(), bayes("multinomial")),
        "binary logistic": make_pipeline(CountVectorizer(binary=True), LogisticRegression()),
        "TF-IDF logistic": make_pipeline(TfidfVectorizer(), LogisticRegression()),
    }
    threats = {
        "add-words": AddWords(),
        "add-length": AddLength(),
        "remove-words": RemoveWords(),
        "synonyms": Synonyms.from_wordnet(),
    }
    lines = []
    for name, model in track(models.items(), "Models"):
        model.fit(mail.instances, mail.malicious)
        predict, _ = best_time(partial(model.predict, spam))
        for threat_name, threat in threats.items():
            setup, adversary = best_time(partial(Adversary, model, threat), repeats=1)
            seconds, attack = best_time(partial(adversary.attack, spam))
            lines.append(
                {
                    "model": name,
                    "threat": threat_name,
                    "evaded": attack.evaded.sum(),
                    "set-up ms": 1000 * setup,
                    "predict ms": 1000 * predict,
                    "attack ms": 1000 * seconds,
                    "attack / predict": seconds / predict,
                }
            )
    print(pd.DataFrame(lines).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
