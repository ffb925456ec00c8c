"""Texts against normalised scores."""

from functools import partial

from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from tests.contract.case import Case
from tests.contract.cases.texts import ADD, EVERYTHING
from tests.contract.data import WORDS, mail
from tests.contract.edits.words import TextEdits
from tests.contract.forms import LIST, SERIES

exact = partial(Case, data=mail)

CASES = [
    exact(
        "tfidf-add",
        lambda: make_pipeline(TfidfVectorizer(), LogisticRegression()),
        edits=TextEdits(WORDS, ADD),
        reward=4,
        forms=(LIST, SERIES),
    ),
    exact(
        "tfidf-sublinear",
        lambda: make_pipeline(TfidfVectorizer(sublinear_tf=True), MultinomialNB()),
        edits=TextEdits(WORDS, EVERYTHING),
        reward=3,
        forms=(LIST,),
    ),
    exact(
        "tfidf-l1-binary",
        lambda: make_pipeline(
            CountVectorizer(binary=True), TfidfTransformer(norm="l1"), LinearSVC()
        ),
        edits=TextEdits(WORDS, EVERYTHING),
        reward=3,
        forms=(LIST,),
        methods=("dp",),
    ),
]
