from itertools import count
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from advgame import (
    AddWords,
    Adversary,
    AdversaryAwareClassifier,
    FeatureCosts,
    Misspell,
    NaiveBayes,
    audit,
)
from advgame.synthetic import synthetic_mail

TEXTS, IS_SPAM = (part[:150] for part in synthetic_mail())
FILTER = make_pipeline(CountVectorizer(binary=True), NaiveBayes()).fit(TEXTS, IS_SPAM)
SPAM = [text for text, flagged in zip(TEXTS, FILTER.predict(TEXTS), strict=True) if flagged][:8]
FLIPS = FeatureCosts({}, default={"cost": 1, "values": [0, 1]})


def asked(predict):
    return SimpleNamespace(predict=predict)


def test_queries_are_counted_bounded_and_batched():
    sizes = []
    model = asked(lambda texts: sizes.append(len(texts)) or FILTER.predict(texts))
    attack = Adversary(model, AddWords(), reference=TEXTS, max_queries=60).attack(SPAM)
    assert attack.search == "queries"
    assert attack.evaded.any()
    assert attack.queries.mean() <= 60
    # Each row is checked twice before and once after, and each evasion is scored.
    assert sum(sizes) == attack.queries.sum() + 3 * len(SPAM) + attack.evaded.sum()
    assert len(sizes) < sum(sizes) / 3
    assert not Adversary(FILTER, AddWords()).attack(SPAM).queries.any()


@pytest.mark.parametrize(("most", "status"), [(100, "optimal infeasible"), (3, "unknown unknown")])
def test_few_edits_are_all_tried(most, status):
    model = asked(lambda X: X.sum(axis=1) != 0)
    rows = np.array([[0, 1, 0, 0, 1], [1, 1, 1, 0, 1]])
    attack = Adversary(model, FLIPS, 3, max_queries=most).attack(rows)
    assert attack.status[1] == status.split()[1]
    assert (attack.status[0] == "optimal") == status.startswith("optimal")


def test_words_that_were_never_seen_leave_a_row_unknown():
    model = asked(lambda texts: ["ham" if "secret" in text else "spam" for text in texts])
    assert Adversary(model, AddWords(), 2, pos_label="spam").attack(["buy"]).status == ["unknown"]
    told = Adversary(model, AddWords(), 2, pos_label="spam", reference=["a secret"])
    assert told.attack(["buy"]).status == ["optimal"]
    with pytest.raises(ValueError, match="pos_label"):
        Adversary(model, AddWords()).attack(["buy"])


def test_the_vocabulary_of_one_fold_proves_nothing():
    inner = make_pipeline(CountVectorizer(binary=True), NaiveBayes())
    model = CalibratedClassifierCV(inner, cv=2).fit(TEXTS, IS_SPAM)
    assert not Adversary(model, AddWords()).search(SPAM).space.complete


def test_misspelling_keeps_to_its_share():
    model = asked(lambda texts: ["cheap" in text or "pills" in text for text in texts])
    texts = ["cheap cheap pills for sale", "cheap pills"]
    attack = Adversary(model, Misspell(max_share=0.5)).attack(texts)
    assert attack.cost.tolist() == [2, np.inf]


def test_a_model_that_raises_hangs_or_wavers():
    with pytest.raises(ValueError, match="predict raised ZeroDivisionError"):
        Adversary(asked(lambda texts: 1 / 0), AddWords()).attack(SPAM)
    released = Event()
    with pytest.raises(TimeoutError, match=r"within 0\.05 seconds"):
        Adversary(asked(lambda texts: released.wait()), AddWords(), query_timeout=0.05).attack(SPAM)
    released.set()
    turns = count()
    with pytest.raises(ValueError, match="two verdicts"):
        Adversary(asked(lambda texts: [next(turns) % 2] * len(texts)), AddWords()).attack(SPAM)


@pytest.mark.parametrize(
    "model", [make_pipeline(CountVectorizer(), SVC()), AdversaryAwareClassifier(FILTER, reward=2)]
)
def test_an_audit_shows_the_evasions_that_it_counted(model):
    model.fit(TEXTS, IS_SPAM)
    report = audit(model, TEXTS[:16], IS_SPAM[:16], AddWords(), locks=1, max_queries=30)
    lines = report.to_frame()
    assert report.examples
    assert all(example.cost == lines.cost.iloc[example.row] for example in report.examples)
    assert ((lines.edits != "") == (lines.outcome == "evaded")).all()
