import re

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from advgame.spaces.text.reader import Reader
from advgame.spaces.text.scan import DEFAULT_PATTERN, _word_characters
from advgame.spaces.text.tokenizer import Tokenizer


def test_word_characters_are_those_of_the_regular_expression():
    everything = "".join(map(chr, range(0x110000)))
    expected = [match.start() for match in re.finditer(r"(?u)\w", everything)]
    assert np.flatnonzero(_word_characters(DEFAULT_PATTERN)).tolist() == expected


@pytest.mark.parametrize(
    "options", [{}, {"lowercase": False}, {"strip_accents": "unicode"}, {"token_pattern": r"\S+"}]
)
def test_counts_equal_the_vectorisers(options):
    rng = np.random.default_rng(0)
    alphabet = [*"abAB1_  .-'\n\x00éİßΣ中²ﬁ", "\u0301", "\U0001f600", "\U00020000", "\ud800"]
    texts = [
        "".join(alphabet[i] for i in rng.integers(len(alphabet), size=n)) for n in range(0, 300)
    ]
    vectorizer = CountVectorizer(**options).fit(texts[::2])
    lexicon = sorted(vectorizer.vocabulary_, key=vectorizer.vocabulary_.get)
    counts = Reader(Tokenizer(vectorizer), lexicon).read(texts).counts(len(lexicon))
    assert (counts != vectorizer.transform(texts)).nnz == 0
