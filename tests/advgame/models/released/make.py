"""Writes the files in this folder. Run it here, with advgame 0.1.0 installed."""

import pickle
from pathlib import Path
from zipfile import ZIP_DEFLATED

import joblib
import numpy as np
import skops.io
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

if __name__ == "__main__":
    from advgame.recipes import Scenario, default_model

    import advgame as ag
    from advgame.models import SavedModel
    from advgame.synthetic import SYNONYMS, synthetic_claims, synthetic_mail
    from advgame.threats import Linear, MaxChanges

    (texts, spam), (claims, fraud) = synthetic_mail(160), synthetic_claims(160)
    # The malicious class sorts first, which 0.1.0 and later versions read differently.
    named, utilities = np.where(spam, "fraud", "legit"), ag.Utilities(false_positive=-30)
    bayes = make_pipeline(CountVectorizer(max_features=40), ag.NaiveBayes(utilities=utilities))
    linear = make_pipeline(CountVectorizer(max_features=40), LogisticRegression())
    words = ag.Combined([ag.Synonyms(SYNONYMS), ag.AddWords()])
    rules = [MaxChanges(2), Linear({"prior_claims": 1}, 50)]
    costs = {"channel": {("web", "agent"): 1}, "witness": 1, "prior_claims": 1}
    table = Scenario(ag.FeatureCosts(costs, rules=rules), 3.0, "table")
    models = {
        "text_bayes": (bayes, named, "skops joblib"),
        "text_hardened": (
            ag.HardenedClassifier(linear, words, 3, utilities=utilities),
            spam,
            "skops json",
        ),
        "text_aware": (ag.AdversaryAwareClassifier(bayes, None, 3), named, "joblib json"),
        "table_aware": (default_model(claims, table, "aware"), fraud, "pickle json"),
        "table_hardened": (
            default_model(claims, table, "hardened", ag.Utilities()),
            fraud,
            "joblib json",
        ),
    }
    verdicts = {}
    for name, (model, y, kinds) in models.items():
        X = texts if name.startswith("text") else claims
        model.fit(X[:100], y[:100])
        for kind in kinds.split():
            path = Path(f"{name}.{kind}")
            if kind == "skops":
                skops.io.dump(model, path, compression=ZIP_DEFLATED)
            elif kind == "joblib":
                joblib.dump(model, path, compress=3)
            elif kind == "pickle":
                path.write_bytes(pickle.dumps(model))
            else:
                scenario = table if X is claims else None
                ag.save_model(
                    SavedModel(**vars(SavedModel.of(model)) | {"scenario": scenario}), path
                )
            flagged, score = ag.load_model(path, trust=True).judge(X[100:])
            verdicts[path.name] = "".join(map(str, flagged * 1)), score.sum()
    Path("verdicts.txt").write_text("".join(f"{n} {f} {s}\n" for n, (f, s) in verdicts.items()))
