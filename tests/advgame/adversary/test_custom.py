"""Models with parts of a user's own: what is proved about them must still be true."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder

from advgame import AddWords, Adversary, Combined, RemoveWords, Synonyms

TEXTS = ["pills café", "pills pills cash", "notes agenda", "notes", "agenda cash notes"]
LABELS = [1, 1, 0, 0, 0]


def fitted(vectorizer, classifier=None, texts=TEXTS):
    return make_pipeline(vectorizer, classifier or MultinomialNB()).fit(texts, LABELS)


class StemsInAnalyzer(CountVectorizer):
    def build_analyzer(self):
        analyze = super().build_analyzer()
        return lambda text: [word.rstrip("s") for word in analyze(text)]


class StemsInTokenizer(CountVectorizer):
    def build_tokenizer(self):
        return lambda text: [word.rstrip("s") for word in text.split()]


class StemsInPreprocessor(CountVectorizer):
    def build_preprocessor(self):
        return lambda text: " ".join(word.rstrip("s") for word in text.split())


@pytest.mark.parametrize("kind", [StemsInAnalyzer, StemsInTokenizer, StemsInPreprocessor])
@pytest.mark.parametrize("threat", [AddWords(), RemoveWords(), Synonyms({"pills": ["notes"]})])
def test_a_vectorisers_subclass_is_read_with_its_own_words(kind, threat):
    stemmed = Adversary(fitted(kind()), threat).attack(TEXTS)
    plain = Adversary(fitted(CountVectorizer()), threat).attack(TEXTS)
    assert stemmed.evaded.any()
    np.testing.assert_array_equal(stemmed.cost, plain.cost)
    np.testing.assert_array_equal(stemmed.status, plain.status)


def test_a_tokeniser_that_does_not_split_at_spaces_proves_nothing():
    texts = [text.replace(" ", ",") for text in TEXTS]
    model = fitted(
        CountVectorizer(tokenizer=lambda t: t.split(","), token_pattern=None), None, texts
    )
    assert model.predict(["pills", "pills notes"]).tolist() == [1, 0]
    attack = Adversary(model, AddWords()).attack(["pills"])
    assert attack.status[0] == "feasible"
    assert attack.lower_bound[0] <= 1


def test_a_classifier_with_its_own_predict_is_evaded_without_proof():
    class Lenient(LogisticRegression):
        def predict(self, X):
            return (self.decision_function(X) > 1).astype(int)

    class Renamed(LogisticRegression):
        pass

    spam = ["pills " * 6]
    model = fitted(CountVectorizer(), Lenient())
    attack = Adversary(model, AddWords()).attack(spam)
    assert model.predict([spam[0] + " notes" * (int(attack.cost[0]) - 1)])[0] == 0
    assert (attack.status[0], attack.lower_bound[0]) == ("feasible", 0)
    assert Adversary(model, AddWords(), attack.cost[0]).attack(spam).status[0] == "unknown"
    renamed = fitted(CountVectorizer(), Renamed())
    assert Adversary(renamed, AddWords()).attack(spam).status[0] == "optimal"


@pytest.mark.parametrize(
    ("vectorizer", "word"),
    [(CountVectorizer(strip_accents="unicode"), "café"), (StemsInAnalyzer(), "pills")],
)
def test_words_are_protected_and_locked_as_the_user_spells_them(vectorizer, word):
    model, text = fitted(vectorizer), [f"{word} {word}"]
    free = Adversary(model, RemoveWords())
    assert free.attack(text).evaded[0]
    assert free.without([word]).attack(text).instances == text
    protecting = Combined([RemoveWords(protected=[word])])
    assert Adversary(model, protecting).attack(text).instances == text


def test_a_union_of_vectorisers_is_read():
    union = make_union(CountVectorizer(), CountVectorizer(analyzer="char"))
    assert Adversary(fitted(union), AddWords(), 2).attack(TEXTS[:4]).search == "n-grams"


@pytest.mark.parametrize("columns", [[0], slice("body", "body"), [True, False]])
def test_text_that_a_second_branch_reads_is_attacked_by_queries(columns):
    table = pd.DataFrame({"body": TEXTS, "links": LABELS})
    both = ColumnTransformer([("a", CountVectorizer(), "body"), ("b", OneHotEncoder(), columns)])
    both.transformers[1][1].set_params(handle_unknown="ignore")
    adversary = Adversary(fitted(both, None, table), AddWords(), text_column="body", max_queries=9)
    attack = adversary.attack(table[:4])
    assert attack.search == "queries"
    assert "several of its branches" in attack.reason
