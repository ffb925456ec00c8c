"""Texts against normalised scores."""

from functools import partial

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from tests.contract.case import Case
from tests.contract.cases.texts import ADD, EVERYTHING
from tests.contract.data import WORDS, mail
from tests.contract.edits.words import TextEdits
from tests.contract.forms import LIST, SERIES

inexact = partial(Case, data=mail, exact=False, methods=("dp",))

CASES = [
    inexact(
        "tfidf-add",
        lambda: make_pipeline(TfidfVectorizer(), LogisticRegression()),
        edits=TextEdits(WORDS, ADD),
        reward=4,
        forms=(LIST, SERIES),
    ),
    inexact(
        "tfidf-sublinear",
        lambda: make_pipeline(TfidfVectorizer(sublinear_tf=True), MultinomialNB()),
        edits=TextEdits(WORDS, EVERYTHING),
        reward=3,
        forms=(LIST,),
    ),
]
