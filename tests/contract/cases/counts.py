"""Word threats on a matrix of counts."""

from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

from tests.contract.case import Case
from tests.contract.cases.texts import ADD, LENGTH, REMOVE
from tests.contract.data import WORDS, counts
from tests.contract.edits.words import CountEdits
from tests.contract.forms import DENSE, MATRICES, SPARSE

SWAP = {"synonyms": {"table": {"cash": ["budget"], "win": ["now", "notes"]}, "cost": 1}}

CASES = [
    Case("counts-add", MultinomialNB, counts, CountEdits(WORDS, ADD), 4, MATRICES),
    Case("counts-length", BernoulliNB, counts, CountEdits(WORDS, LENGTH), 1.4, (SPARSE, DENSE)),
    Case("counts-swap", LogisticRegression, counts, CountEdits(WORDS, REMOVE | SWAP), 3, MATRICES),
]
