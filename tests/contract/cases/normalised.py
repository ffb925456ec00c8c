"""Disguised texts against pipelines that start with the normaliser."""

from dataclasses import dataclass

from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from advgame import TextNormaliser
from tests.contract.case import Case
from tests.contract.cases.misspelling import ALL, ALONE, boosting
from tests.contract.cases.ngrams import OrderedEdits
from tests.contract.cases.texts import EVERYTHING
from tests.contract.data import WORDS, mail
from tests.contract.edits.words import TextEdits
from tests.contract.forms import LIST, SERIES

DISGUISES = {"cash": "\u0441\u0430\u0455\u04bb", "win": "w\u200di\u0301n", "offer": "o\ufb00er"}
PLAIN = {written: word for word, written in DISGUISES.items()}


def disguised(n):
    """Every second word is disguised, if it can be."""
    rows, spam = mail(n)
    texts = [
        " ".join(DISGUISES.get(word, word) if at % 2 else word for at, word in enumerate(words))
        for words in rows.text.str.split()
    ]
    return rows.assign(text=texts), spam


class Unmasking:
    def words(self, row):
        plain = " ".join(PLAIN.get(word, word) for word in row["text"].split())
        return super().words({"text": plain})


@dataclass(frozen=True, eq=False)
class DisguisedEdits(Unmasking, TextEdits):
    pass


@dataclass(frozen=True, eq=False)
class DisguisedOrderedEdits(Unmasking, OrderedEdits):
    pass


def case(name, vectorizer, classifier, sections, reward, edits=DisguisedEdits, **keys):
    def model():
        return make_pipeline(TextNormaliser(), vectorizer(), classifier())

    return Case(
        f"normalised-{name}",
        model,
        disguised,
        edits(WORDS, sections),
        reward,
        (LIST, SERIES),
        **keys,
    )


def all_scripts():
    return CountVectorizer(binary=True, token_pattern=TextNormaliser.WORD_PATTERN)


def bigrams():
    return CountVectorizer(ngram_range=(1, 2))


ORDERED = {"edits": DisguisedOrderedEdits, "methods": ("dp",), "exact": False}
CASES = [
    case("counts", CountVectorizer, MultinomialNB, ALL, 2),
    case("present", all_scripts, LogisticRegression, ALONE, 4),
    case("tfidf", TfidfVectorizer, LogisticRegression, EVERYTHING, 3),
    case("trees", CountVectorizer, boosting, ALL, 1.7),
    case("bigrams", bigrams, LogisticRegression, EVERYTHING, 3, **ORDERED),
]
