"""N-grams and hashes against a brute force that tries every order and every spelling."""

from itertools import product

import numpy as np
import pytest
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

from advgame import AddWords, Adversary, Combined, RemoveWords, Synonyms
from advgame.threats import Misspell
from advgame.threats.misspelling import spellings
from tests.advgame.adversary.test_texts import WORDS, corpus, synonym_table

PROVED = ["optimal", "infeasible"]
WITHIN_WORDS = {"analyzer": "char_wb", "ngram_range": (2, 4)}
STEPS = {
    "bigrams": [CountVectorizer(ngram_range=(2, 2))],
    "stop words": [CountVectorizer(ngram_range=(1, 2), stop_words=["jk"], binary=True)],
    "trigram tfidf": [TfidfVectorizer(ngram_range=(1, 3), sublinear_tf=True)],
    "char": [CountVectorizer(analyzer="char", ngram_range=(1, 4))],
    "char_wb": [CountVectorizer(**WITHIN_WORDS)],
    "char_wb present": [CountVectorizer(**WITHIN_WORDS, binary=True)],
    "char_wb tfidf": [TfidfVectorizer(**WITHIN_WORDS)],
    "char_wb present tfidf": [TfidfVectorizer(**WITHIN_WORDS, binary=True)],
    "union": [make_union(CountVectorizer(), CountVectorizer(**WITHIN_WORDS))],
    "tfidf union": [make_union(TfidfVectorizer(), TfidfVectorizer(analyzer="char"))],
    "hashed counts": [HashingVectorizer(n_features=8, norm=None)],
    "hashed collisions": [HashingVectorizer(n_features=5)],
    "hashed presence": [HashingVectorizer(n_features=5, binary=True, norm="l1")],
    "hashed idf": [HashingVectorizer(n_features=5), TfidfTransformer(norm=None)],
    "hashed bigrams": [HashingVectorizer(n_features=64, ngram_range=(1, 2)), TfidfTransformer()],
}
TABLE = synonym_table(1)
THREATS = {
    "add": AddWords(),
    "swap": Combined([Synonyms(TABLE), RemoveWords()]),
    "misspell": Combined([Misspell(max_share=0.5), AddWords()]),
}
TEXTS, LABELS = corpus(3)
SPAM = TEXTS[1:16:2]


def within_two_edits(text, threat):
    """Texts and their costs."""
    words = text.split()
    if threat == "swap":
        for new in product(*([word, "", *TABLE.get(word, [])] for word in words)):
            yield " ".join(new), sum(a != b for a, b in zip(new, words, strict=True))
        return
    distinct = sorted(set(words))
    most = len(distinct) // 2 * (threat == "misspell")
    options = [(word, new) for word in distinct for new in spellings(word)] * bool(most)
    changes = [{}, *(dict([option]) for option in options)]
    changes += [dict([a, b]) for a, b in product(options, options) if a[0] < b[0] and most > 1]
    for change in changes:
        for added in range(3 - len(change)):
            for tail in product(WORDS, repeat=added):
                yield " ".join([*(change.get(w, w) for w in words), *tail]), len(change) + added


def fit(kind):
    return make_pipeline(*STEPS[kind], LogisticRegression()).fit(TEXTS, LABELS)


@pytest.mark.parametrize("threat", THREATS)
@pytest.mark.parametrize("kind", STEPS)
def test_costs_equal_brute_force_and_bounds_hold(kind, threat):
    model = fit(kind)
    attack = Adversary(model, THREATS[threat], 2.5, reference=TEXTS).attack(SPAM)
    for text, sent, cost, bound in zip(
        SPAM, attack.instances, attack.cost, attack.lower_bound, strict=True
    ):
        texts, costs = map(np.array, zip(*within_two_edits(text, threat), strict=True))
        best = min(costs[(costs < 2.5) & (model.predict(texts) == 0)], default=np.inf)
        assert bound <= best == cost
        assert sent in texts
    if kind == "char_wb" or (kind == "hashed counts" and threat != "misspell"):
        assert np.isin(attack.status, PROVED).all()


@pytest.mark.parametrize("kind", ["char_wb", "char_wb present", "hashed counts"])
def test_without_a_reference_no_proof_rests_on_the_words_at_hand(kind):
    model, everything = fit(kind), " ".join(WORDS)
    best = Adversary(model, AddWords(), 9, reference=[everything]).attack(SPAM).cost
    assert np.isfinite(best[best > 0]).any()
    for text, cost in zip(SPAM, best, strict=True):
        assert Adversary(model, AddWords(), 9).attack([text]).lower_bound[0] <= cost


def test_weights_that_no_word_can_lower_are_proved_without_a_reference():
    model = fit("char_wb")
    model[-1].coef_[:], model[-1].intercept_[:] = np.abs(model[-1].coef_), 1
    attack = Adversary(model, THREATS["misspell"]).attack(SPAM)
    assert set(attack.status) == {"infeasible"}
