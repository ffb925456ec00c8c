"""Text attacks against brute force, with the pipeline's own predict as the only judge."""

from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, MaxAbsScaler, StandardScaler
from sklearn.svm import LinearSVC

from advgame import (
    AddLength,
    AddWords,
    Adversary,
    Combined,
    NaiveBayes,
    RemoveWords,
    Synonyms,
    Utilities,
)
from advgame.scores import read_model
from advgame.threats import WordMoves

WORDS = ["ab", "cde", "fghi", "jk", "lmnop", "qrs", "tu"]


def corpus(seed, size=120):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.full(len(WORDS), 0.7), 2)
    labels = np.arange(size) % 2
    texts = [" ".join(rng.choice(WORDS, rng.integers(2, 6), p=chances[y])) for y in labels]
    return texts, labels


def pipelines():
    binary, counts = CountVectorizer(binary=True), CountVectorizer()
    cautious = Utilities(false_positive=-3)
    return {
        "bernoulli": make_pipeline(binary, NaiveBayes(utilities=cautious)),
        "multinomial": make_pipeline(counts, NaiveBayes("multinomial")),
        "BernoulliNB": make_pipeline(counts, BernoulliNB()),
        "MultinomialNB": make_pipeline(counts, MultinomialNB()),
        "ComplementNB": make_pipeline(counts, ComplementNB()),
        "logistic": make_pipeline(binary, LogisticRegression()),
        "svm": make_pipeline(counts, MaxAbsScaler(), LinearSVC()),
        "ridge": make_pipeline(counts, Binarizer(), RidgeClassifier()),
        "selected": make_pipeline(counts, SelectKBest(chi2, k=4), MultinomialNB()),
        "idf": make_pipeline(TfidfVectorizer(norm=None), LogisticRegression()),
        "tfidf presence": make_pipeline(TfidfVectorizer(), BernoulliNB()),
        "stop words": make_pipeline(CountVectorizer(stop_words=["ab"]), MultinomialNB()),
        "own pattern": make_pipeline(CountVectorizer(token_pattern="[a-z]+"), BernoulliNB()),
        "threshold": FixedThresholdClassifier(
            make_pipeline(binary, LogisticRegression()), threshold=0.3
        ),
        "searched": GridSearchCV(
            make_pipeline(counts, SGDClassifier(random_state=0)), {"sgdclassifier__alpha": [0.1]}
        ),
    }


def synonym_table(seed):
    rng = np.random.default_rng(seed)
    targets = [*WORDS, "unknown", "Tu", "ab cde"]
    return {
        word: list(map(str, rng.choice(targets, 2, replace=False))) for word in WORDS[seed % 2 :]
    }


def variants(text, reward, add=None, remove=None, table=None):
    """Every text within reach, and its cost in tenths."""
    options = [
        [(word, 0)]
        + [(new, 10) for new in (table or {}).get(word, [])]
        + [("", remove)] * bool(remove)
        for word in text.split()
    ]
    most = 0 if add is None else int(reward * 10 // min(map(add, WORDS)))
    tails = [tail for n in range(most + 1) for tail in combinations_with_replacement(WORDS, n)]
    for body, tail in product(product(*options), tails):
        cost = sum(cost for _, cost in body) + sum(map(add, tail))
        if cost < reward * 10:
            yield " ".join([word for word, _ in body] + list(tail)), cost


def cheapest(model, text, reward, **threat):
    texts, costs = zip(*variants(text, reward, **threat), strict=True)
    return min(np.array(costs)[model.predict(texts) == 0], default=np.inf) / 10


def scenarios(seed):
    table = synonym_table(seed)
    mixed = Combined([Synonyms(table), RemoveWords(cost=1.5), AddWords(cost=2)])
    return {
        "add words": (AddWords(), 4, {"add": lambda word: 10}),
        "add length": (AddLength(), 0.9, {"add": len}),
        "remove": (RemoveWords(), 4, {"remove": 10}),
        "synonyms": (Synonyms(table), 4, {"table": table}),
        "mixed": (mixed, 3.6, {"table": table, "remove": 15, "add": lambda word: 20}),
    }


@pytest.mark.parametrize("scenario", scenarios(0))
@pytest.mark.parametrize("kind", pipelines())
def test_costs_equal_brute_force(kind, scenario):
    seed = list(pipelines()).index(kind)
    texts, labels = corpus(seed)
    model = pipelines()[kind].fit(texts, labels)
    threat, reward, reach = scenarios(seed)[scenario]
    spam = texts[1:20:2]
    attack = Adversary(model, threat, reward).attack(spam)
    assert attack.cost.tolist() == [cheapest(model, text, reward, **reach) for text in spam]
    assert set(attack.status) <= {"optimal", "infeasible"}
    np.testing.assert_array_equal(model.predict(attack.instances), attack.flagged_after)
    paid = attack.edits.groupby("row").cost.sum()
    np.testing.assert_allclose(paid, attack.cost[attack.evaded])


@pytest.mark.parametrize("seed", range(12))
def test_swaps_under_presence_reach_the_lowest_score_at_the_lowest_cost(seed):
    texts, labels = corpus(100 + seed)
    model = pipelines()["logistic"].fit(texts, labels)
    table = synonym_table(seed)
    attack = Adversary(model, Synonyms(table), 5).attack(texts[1:24:2])
    for text, cost, score in zip(texts[1:24:2], attack.cost, attack.score_after, strict=True):
        assert cost == cheapest(model, text, 5, table=table)
        if 0 < cost < np.inf:
            rivals = [new for new, tenths in variants(text, 5, table=table) if tenths == cost * 10]
            assert score == pytest.approx(model.decision_function(rivals).min())


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(TfidfVectorizer(), LogisticRegression()),
        make_pipeline(TfidfVectorizer(sublinear_tf=True, norm="l1"), LinearSVC()),
        make_pipeline(CountVectorizer(), TfidfTransformer(), MultinomialNB()),
    ],
)
@pytest.mark.parametrize("scenario", ["add words", "mixed"])
def test_tfidf_costs_equal_brute_force(model, scenario):
    texts, labels = corpus(3)
    model.fit(texts, labels)
    threat, reward, reach = scenarios(3)[scenario]
    attack = Adversary(model, threat, reward).attack(texts[1:24:2])
    best = np.array([cheapest(model, text, reward, **reach) for text in texts[1:24:2]])
    np.testing.assert_array_equal(model.predict(attack.instances), attack.flagged_after)
    assert attack.evaded.any()
    np.testing.assert_array_equal(attack.cost, best)
    assert np.all(attack.lower_bound <= best)
    target = read_model(model)
    np.testing.assert_allclose(attack.score_before, target(texts[1:24:2]), atol=1e-9)
    np.testing.assert_allclose(attack.score_after, target(attack.instances), atol=1e-9)
    assert set(attack.status) <= {"optimal", "infeasible"}


@pytest.mark.parametrize(
    "vectorizer",
    [
        TfidfVectorizer(ngram_range=(1, 2)),
        CountVectorizer(ngram_range=(1, 3), binary=True),
        CountVectorizer(ngram_range=(2, 2)),
    ],
)
@pytest.mark.parametrize("scenario", scenarios(0))
def test_against_ngrams_every_evasion_is_found_and_claims_are_true(vectorizer, scenario):
    texts, labels = corpus(3)
    model = make_pipeline(vectorizer, LogisticRegression()).fit(texts, labels)
    threat, reward, reach = scenarios(3)[scenario]
    attack = Adversary(model, threat, reward).attack(texts[1:24:2])
    best = np.array([cheapest(model, text, reward, **reach) for text in texts[1:24:2]])
    np.testing.assert_array_equal(model.predict(attack.instances), attack.flagged_after)
    assert np.all(attack.cost <= best)
    assert np.all(attack.lower_bound <= attack.cost)
    np.testing.assert_allclose(attack.score_after, read_model(model)(attack.instances), atol=1e-9)


@pytest.mark.parametrize("inclusive", [False, True])
def test_a_score_of_exactly_zero_is_left_to_predict(inclusive):
    model = make_pipeline(CountVectorizer(binary=True), Perceptron()).fit(*corpus(0))
    model[-1].coef_[:], model[-1].intercept_[:] = [[-1, -1, -1, 2, 0, 0, 0]], 0
    if inclusive:
        model = FixedThresholdClassifier(model, threshold=0)
    attack = Adversary(model, AddWords()).attack(["jk", "qrs"])
    assert attack.cost.tolist() == ([3, 1] if inclusive else [2, 0])
    assert not model.predict(attack.instances).any()


def test_decimal_costs_must_stay_strictly_under_the_reward():
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(*corpus(0))
    model[-1].coef_[:], model[-1].intercept_[:] = [[-1, 0, 0, 99.5, 0, 0, 0]], 0
    assert Adversary(model, AddLength(), 20).attack(["jk"]).status[0] == "infeasible"
    attack = Adversary(model, AddLength(), 20.1).attack(["jk"])
    assert attack.cost[0] == 20
    assert attack.to_frame().edits[0] == "add ab (x100)"
    assert Adversary(model, AddLength(repeat=False), 99).attack(["jk"]).status[0] == "infeasible"


@pytest.fixture(scope="module")
def shop():
    texts = ["cheap pills", "cheap café offer", "inexpensive agenda", "agenda notes", "notes"]
    return make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, [1, 1, 0, 0, 0])


def test_the_rest_of_a_text_is_kept(shop):
    texts = ["<b>CHEAP</b>,\tcheaper\n", "İ say: Cheap!", "\U0001f600 cheap_ cheap"]
    attack = Adversary(shop, Synonyms({"Cheap": ["inexpensive"]})).attack(texts)
    assert attack.instances == [
        "<b>inexpensive</b>,\tcheaper\n",
        "İ say: inexpensive!",
        "\U0001f600 cheap_ inexpensive",
    ]


def test_protected_and_locked_words_are_left_alone(shop):
    assert Adversary(shop, RemoveWords()).attack(["cheap"]).instances == [""]
    assert Adversary(shop, RemoveWords(protected=["CHEAP"])).attack(["cheap"]).cost[0] == np.inf
    adversary = Adversary(shop, AddWords())
    assert adversary.attack(["pills"]).instances == ["pills agenda"]
    assert adversary.without(["agenda"]).attack(["pills"]).instances == ["pills notes"]


def test_texts_come_back_in_the_form_given(shop):
    adversary = Adversary(shop, AddWords())
    series = pd.Series(["pills", "notes"], index=["a", "b"], name="body")
    attack = adversary.attack(series)
    expected = pd.Series(["pills agenda", "notes"], index=["a", "b"], name="body")
    pd.testing.assert_series_equal(attack.instances, expected)
    assert attack.to_frame().cost.to_dict() == {"a": 1, "b": 0}
    assert adversary.attack(np.array(["pills"])).instances.tolist() == ["pills agenda"]


def test_a_users_own_threat(shop):
    class Leet:
        def word_moves(self, words):
            yield WordMoves(words, [word.replace("e", "3") for word in words], cost=0.5)

    assert Adversary(shop, Leet()).attack(["so cheap"]).instances == ["so ch3ap"]


def test_a_tokeniser_that_respells_words_proves_nothing():
    vectorizer = CountVectorizer(analyzer=lambda text: [word[:-1] for word in text.split()])
    model = make_pipeline(vectorizer, MultinomialNB()).fit(["pills", "notes"], [1, 0])
    assert model.predict(["pills notes notes"])[0] == 0
    assert Adversary(model, AddWords()).attack(["pills"]).status[0] == "unknown"


def test_text_in_a_column_of_a_table():
    texts, labels = corpus(1)
    table = pd.DataFrame({"links": np.arange(120) % 3 + labels, "body": texts})
    columns = ColumnTransformer(
        [("n", StandardScaler(), ["links"]), ("words", CountVectorizer(), "body")]
    )
    model = make_pipeline(columns, LogisticRegression()).fit(table, labels)
    rows = table[1:16:2]
    attack = Adversary(model, AddWords(), 4).attack(rows)
    for (_, row), cost in zip(rows.iterrows(), attack.cost, strict=True):
        bodies, costs = zip(*variants(row.body, 4, add=lambda word: 10), strict=True)
        passes = model.predict(pd.DataFrame({"links": row.links, "body": bodies})) == 0
        assert cost == min(np.array(costs)[passes], default=np.inf) / 10
    assert attack.evaded.any()
    pd.testing.assert_series_equal(attack.instances.links, rows.links)


def test_overshoot_ends_that_far_below_the_threshold(shop):
    attack = Adversary(shop, AddWords()).attack(["pills", "notes"], overshoot=5)
    assert -6.5 < attack.score_after[0] <= -5
    assert attack.cost[1] == 0


def test_chunks_and_jobs_do_not_change_the_result(monkeypatch):
    texts, labels = corpus(2)
    model = pipelines()["multinomial"].fit(texts, labels)
    whole = Adversary(model, AddLength()).attack(texts)
    monkeypatch.setattr("advgame.adversary.adversary.CHUNK_CHARACTERS", 400)
    split = Adversary(model, AddLength(), n_jobs=2).attack(texts)
    assert split.instances == whole.instances
    pd.testing.assert_frame_equal(split.to_frame(), whole.to_frame())
