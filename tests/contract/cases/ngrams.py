"""Texts against n-grams and hashed words."""

from dataclasses import dataclass

from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tests.contract.case import Case
from tests.contract.cases.texts import ADD, EVERYTHING
from tests.contract.data import WORDS, mail
from tests.contract.edits.brute_force import total
from tests.contract.edits.words import TextEdits
from tests.contract.forms import LIST, SERIES


@dataclass(frozen=True, eq=False)
class OrderedEdits(TextEdits):
    """Edits that keep the order of words: any are replaced in place, and others appended."""

    def words(self, row):
        return tuple(row["text"].split())

    def reachable(self, words, budget):
        moves, found = list(self.moves(words)), {}

        def extend(rest, written, costs):
            if total(costs) >= budget:
                return
            if rest:
                extend(rest[1:], (*written, rest[0]), costs)
            else:
                price = total(costs), len(costs)
                found[written] = min(found.get(written, price), price)
            for old, new, cost, _ in moves:
                if old == (rest[0] if rest else None):
                    extend(rest[1:], (*written, *new), [*costs, cost])

        extend(words, (), [])
        return found


def case(name, vectorizer, sections, forms=(LIST,), **keys):
    def model():
        return make_pipeline(vectorizer(), LogisticRegression())

    edits = OrderedEdits(WORDS, sections)
    return Case(f"terms-{name}", model, mail, edits, 3, forms, methods=("dp",), **keys)


def within_words():
    return CountVectorizer(analyzer="char_wb", ngram_range=(3, 4))


CASES = [
    case("bigrams", lambda: TfidfVectorizer(ngram_range=(1, 2)), EVERYTHING, exact=False),
    case("characters", within_words, EVERYTHING, (LIST, SERIES), reference=True),
    case("hashed", lambda: HashingVectorizer(n_features=64, norm=None), ADD, reference=True),
]
