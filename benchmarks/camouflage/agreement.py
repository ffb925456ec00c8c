"""Attack Ling-Spam under the paper's three threats by `dp` and `highs`, and compare the texts."""

import argparse

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from advgame import AddLength, AddWords, Adversary, NaiveBayes, Synonyms
from advgame.core.progress import track
from benchmarks.corpora import lingspam


def agreement(threat, event_model, messages):
    mail = lingspam()
    model = make_pipeline(CountVectorizer(min_df=3), NaiveBayes(event_model))
    model.fit(mail.instances, mail.malicious)
    spam = [mail.instances[row] for row in np.flatnonzero(mail.malicious)[:messages]]
    dp, highs = (Adversary(model, threat, 20, method=name).attack(spam) for name in ("dp", "highs"))
    return {
        "spam": len(spam),
        "edited": np.sum((dp.cost > 0) & np.isfinite(dp.cost)),
        "same cost": np.sum(dp.cost == highs.cost),
        "same text": sum(a == b for a, b in zip(dp.instances, highs.instances, strict=True)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, help="attack only this many (default: all spam)")
    messages = parser.parse_args().messages
    threats = {
        "add-words": (AddWords(), "bernoulli"),
        "add-length": (AddLength(), "bernoulli"),
        "synonyms": (Synonyms.from_wordnet(), "multinomial"),
    }
    rows = {name: agreement(*threats[name], messages) for name in track(threats, "Attacking")}
    table = pd.DataFrame(rows).T
    print(table.to_string())
    if (table[["same cost", "same text"]].min(axis=1) < table["spam"]).any():
        raise SystemExit("dp and highs disagree")


if __name__ == "__main__":
    main()
