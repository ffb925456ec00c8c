"""Models like a given one, for the defences that cannot work on it."""

from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    KBinsDiscretizer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
)

from advgame.adversary import Adversary
from advgame.naive_bayes import NaiveBayes
from advgame.oracle import WordOracle
from advgame.scores import Margin
from advgame.utilities import Utilities


def linear_model(adversary: Adversary) -> Any:
    """The adversary's model if it can be hardened, or else logistic regression on its features."""
    margin, classifier = adversary.margin, adversary.margin.classifier
    steps = _additive_steps(adversary)
    if "coef_" in vars(classifier):
        return adversary.model if _is_additive(adversary) else make_pipeline(*steps, classifier)
    event_model = getattr(classifier, "event_model", None)
    is_bernoulli = isinstance(classifier, BernoulliNB) or event_model == "bernoulli"
    if isinstance(classifier, CategoricalNB) or event_model == "categorical":
        steps.append(OneHotEncoder(handle_unknown="ignore"))
    elif isinstance(classifier, GaussianNB):
        steps.append(StandardScaler())
    elif is_bernoulli and not getattr(margin.first_step, "binary", False):
        steps.append(Binarizer(threshold=getattr(classifier, "binarize", None) or 0))
    return make_pipeline(*steps, LogisticRegression(max_iter=1000))


def bayes_model(adversary: Adversary, instances: Any, utilities: Utilities) -> Any:
    """The adversary's model if it is discrete naive Bayes, or else naive Bayes on its input."""
    margin = adversary.margin
    is_bayes = isinstance(
        margin.classifier, NaiveBayes | BernoulliNB | CategoricalNB | MultinomialNB
    )
    if is_bayes and _is_additive(adversary):
        return adversary.model
    options = {"utilities": utilities, "pos_label": margin.malicious}
    if adversary.words is None:
        return make_pipeline(_codes(instances), NaiveBayes("categorical", **options))
    steps = _additive_steps(adversary)
    counts = _is_additive(adversary) and adversary.words.oracle.score.counts_words
    return make_pipeline(*steps, NaiveBayes("multinomial" if counts else "bernoulli", **options))


def _is_additive(adversary: Adversary) -> bool:
    return adversary.words is None or isinstance(adversary.words.oracle, WordOracle)


def _additive_steps(adversary: Adversary) -> list[Any]:
    margin = adversary.margin
    if _is_additive(adversary) or not isinstance(margin.first_step, CountVectorizer):
        return [clone(step) for _, step in margin.steps]
    return [_word_presence(margin)]


def _word_presence(margin: Margin) -> Any:
    """A vectoriser that reads words as the model's does, and records only which are present."""
    vectorizer, given = CountVectorizer(), margin.first_step.get_params()
    vectorizer.set_params(**{name: given[name] for name in vectorizer.get_params()})
    return vectorizer.set_params(binary=True, ngram_range=(1, 1))


def _codes(table: Any) -> Any:
    """Categories as codes, and numbers as the codes of their bins."""
    bins = make_pipeline(SimpleImputer(), KBinsDiscretizer(encode="ordinal", strategy="uniform"))
    if not isinstance(table, pd.DataFrame):
        return bins
    # An unseen or missing category must have a code that training has seen.
    categories = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    return make_column_transformer(
        (bins, make_column_selector(dtype_include="number")),
        remainder=make_pipeline(
            categories.set_params(encoded_missing_value=-1),
            SimpleImputer(missing_values=-1, strategy="most_frequent"),
        ),
    )
