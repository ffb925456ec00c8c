"""Misspelling, alone and with the other edits to words."""

from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB

from tests.contract.case import Case
from tests.contract.cases.texts import SWAP, case
from tests.contract.data import WORDS, counts
from tests.contract.edits.words import CountEdits
from tests.contract.forms import MATRICES

ALONE = {"misspell": {"cost": 1, "max_share": 0.5, "protected": ["now"]}}
# Cheap and tightly capped, so that the cap decides.
FEW = {"misspell": {"cost": 0.5, "max_share": 0.25}}
ADD = FEW | {"add_words": {"cost": 1}}
LENGTH = FEW | {"add_length": {"cost_per_character": 0.2}}
REMOVE = FEW | {"remove_words": {"cost": 0.8}}
ALL = REMOVE | SWAP | {"add_words": {"cost": 1.1}}


def boosting():
    return GradientBoostingClassifier(n_estimators=12, random_state=0)


CASES = [
    case("misspell", MultinomialNB, ALONE, 4),
    case("misspell-present", LogisticRegression, ALONE, 4, binary=True),
    case("misspell-add", MultinomialNB, ADD, 2.1),
    case("misspell-length-present", LogisticRegression, LENGTH, 2, binary=True),
    case("misspell-remove", MultinomialNB, REMOVE, 2),
    case("misspell-all", MultinomialNB, ALL, 2),
    case("misspell-all-present", LogisticRegression, ALL, 2, binary=True),
    case("misspell-trees", boosting, ALONE, 4),
    case("misspell-trees-add", boosting, ADD, 2),
    case("misspell-trees-remove", boosting, REMOVE, 2),
    case("misspell-trees-all", boosting, ALL, 1.7),
    Case("counts-misspell", MultinomialNB, counts, CountEdits(WORDS, ADD), 2.1, MATRICES),
]
