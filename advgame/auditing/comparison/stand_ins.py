"""Models like a given one, for the defences that cannot work on it."""

from typing import Any

import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    KBinsDiscretizer,
    OneHotEncoder,
    StandardScaler,
)

from advgame.adversary import Adversary
from advgame.core.table_encoding import BINS, describe_columns, table_encoder
from advgame.core.utilities import Utilities
from advgame.naive_bayes import NaiveBayes
from advgame.normalising import FragmentVectorizer
from advgame.scores import Model
from advgame.scores.words import WordScore
from advgame.search.words import WordSearch


def linear_model(adversary: Adversary, instances: Any) -> Any:
    """The adversary's model if it can be hardened, or else logistic regression on its features."""
    target, classifier = adversary.target, adversary.target.classifier
    if target.trees and not adversary.edits_words and isinstance(instances, pd.DataFrame):
        # Trees take blanks, category codes and numbers of any scale, which suit no linear model.
        encoder = FrozenEstimator(table_encoder(describe_columns(instances), one_hot=True))
        return make_pipeline(encoder, LogisticRegression(max_iter=1000))
    steps = _additive_steps(adversary)
    if "coef_" in vars(classifier):
        is_fragments = isinstance(target.first_step, FragmentVectorizer) and not adversary.asks
        return (
            adversary.model
            if is_fragments or _is_additive(adversary)
            else make_pipeline(*steps, classifier)
        )
    event_model = getattr(classifier, "event_model", None)
    is_bernoulli = isinstance(classifier, BernoulliNB) or event_model == "bernoulli"
    if isinstance(classifier, CategoricalNB) or event_model == "categorical":
        steps.append(OneHotEncoder(handle_unknown="ignore"))
    elif isinstance(classifier, GaussianNB):
        steps.append(StandardScaler())
    elif is_bernoulli and not getattr(target.first_step, "binary", False):
        steps.append(Binarizer(threshold=getattr(classifier, "binarize", None) or 0))
    return make_pipeline(*steps, LogisticRegression(max_iter=1000))


def bayes_model(adversary: Adversary, instances: Any, utilities: Utilities) -> Any:
    """The adversary's model if it is discrete naive Bayes, or else naive Bayes on its input."""
    target = adversary.target
    is_bayes = isinstance(
        target.classifier, NaiveBayes | BernoulliNB | CategoricalNB | MultinomialNB
    )
    if is_bayes and not adversary.asks and _is_additive(adversary):
        return adversary.model
    options: dict[str, Any] = {"utilities": utilities, "pos_label": target.malicious}
    if not adversary.edits_words and isinstance(instances, pd.DataFrame):
        columns = describe_columns(instances)
        bayes = NaiveBayes("categorical", min_categories=[c.codes for c in columns], **options)
        return make_pipeline(FrozenEstimator(table_encoder(columns, one_hot=False)), bayes)
    if not adversary.edits_words and sparse.issparse(instances):
        return NaiveBayes(**options)
    if not adversary.edits_words:
        bins = KBinsDiscretizer(BINS, encode="ordinal", strategy="uniform")
        return make_pipeline(bins, NaiveBayes("categorical", min_categories=BINS, **options))
    steps = _additive_steps(adversary)
    counts = _is_additive(adversary) and _word_score(adversary).counts_words
    return make_pipeline(*steps, NaiveBayes("multinomial" if counts else "bernoulli", **options))


def _is_additive(adversary: Adversary) -> bool:
    if adversary.target.trees:
        return False
    if adversary.asks:
        return not adversary.edits_words
    return not (adversary.edits_words and adversary.search(None).name != "additive")


def _word_score(adversary: Adversary) -> WordScore:
    search = adversary.search(None)
    assert isinstance(search, WordSearch)
    return search.weights


def _additive_steps(adversary: Adversary) -> list[Any]:
    target = adversary.target
    if _is_additive(adversary) or not isinstance(target.first_step, CountVectorizer):
        return [clone(step) for _, step in target.steps]
    return [_word_presence(target)]


def _word_presence(target: Model) -> Any:
    """A vectoriser that reads words as the model's does, and records only which are present."""
    vectorizer, given = CountVectorizer(), vars(target.first_step)
    vectorizer.set_params(**{name: given[name] for name in vectorizer.get_params()})
    if isinstance(target.first_step, FragmentVectorizer):
        vectorizer.set_params(vocabulary=None)
    return vectorizer.set_params(binary=True, ngram_range=(1, 1))
