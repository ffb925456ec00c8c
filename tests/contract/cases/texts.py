"""Texts against scores that add up over words."""

from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from advgame import NaiveBayes, Utilities
from tests.contract.case import Case
from tests.contract.data import WORDS, mail, mail_with_links
from tests.contract.edits.words import TextEdits
from tests.contract.forms import FRAME, LIST, TEXTS
from tests.contract.models import Lenient, Strict

SYNONYMS = {
    "win": ["earn"],
    "cash": ["budget"],
    "cheap": ["budget", "low cost"],
    "offer": ["notes"],
}
ADD = {"add_words": {"cost": 1}}
LENGTH = {"add_length": {"cost_per_character": 0.1}}
REMOVE = {"remove_words": {"cost": 1, "protected": ["cash"]}}
SWAP = {"synonyms": {"table": SYNONYMS, "cost": 1}}
EVERYTHING = {
    "add_words": {"cost": 1.5, "protected": ["meeting"]},
    "remove_words": {"cost": 1.25},
    **SWAP,
}


def case(name, classifier, sections, reward=3, *, binary=False, forms=(LIST,), **keys):
    def model():
        return make_pipeline(CountVectorizer(binary=binary), classifier())

    return Case(f"text-{name}", model, mail, TextEdits(WORDS, sections), reward, forms, **keys)


def with_utilities():
    return NaiveBayes(utilities=Utilities(false_positive=-2))


def with_threshold():
    return FixedThresholdClassifier(LogisticRegression(), threshold=0.7)


def beside_numbers():
    columns = make_column_transformer((CountVectorizer(), "text"), ("passthrough", ["links"]))
    return make_pipeline(columns, LogisticRegression())


CASES = [
    case("add", MultinomialNB, ADD, 4, forms=TEXTS),
    case("add-once", ComplementNB, {"add_words": {"cost": 1, "repeat": False}}, 4),
    case("add-present", with_utilities, ADD, binary=True),
    case("length", LogisticRegression, LENGTH, 2.1),
    case("remove", MultinomialNB, REMOVE, 4, forms=TEXTS),
    case("remove-present", BernoulliNB, REMOVE, 4),
    case("synonyms", RidgeClassifier, SWAP),
    case("synonyms-present", LogisticRegression, SWAP, 4, binary=True),
    case("combined", MultinomialNB, EVERYTHING),
    case("combined-present", NaiveBayes, EVERYTHING, binary=True),
    case("rewards", MultinomialNB, ADD, (1, 4, 2.5)),
    case("threshold", with_threshold, ADD),
    case("lenient", Lenient, ADD, exact=False),
    case("strict", Strict, ADD, 4, exact=False),
    case("spam", MultinomialNB, ADD, classes=("ham", "spam")),
    case("pos-label", with_threshold, ADD, classes=("good", "bad"), options={"pos_label": "bad"}),
    case("fraud", MultinomialNB, ADD, classes=("legit", "fraud")),
    Case("text-column", beside_numbers, mail_with_links, TextEdits(WORDS, ADD), 3, (FRAME,)),
]
