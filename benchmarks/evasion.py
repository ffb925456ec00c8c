"""Evaders that know the kind of mail a filter learnt from, but not its weights."""

import re
import string
from collections.abc import Sequence
from functools import partial
from random import Random

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

_WORD = re.compile(r"\w\w+")
_DIGITS = dict(zip("oieastlbg", "013457189", strict=True))
_CYRILLIC = str.maketrans("aceopxy", "\u0430\u0441\u0435\u043e\u0440\u0445\u0443")
WORST_OF = ("19 good", "19 misspelt", "10 and 9")


class Evaders:
    """They rank words by a logistic regression of their own, fitted to the training rows."""

    def __init__(self, texts: Sequence[str], malicious: np.ndarray) -> None:
        words = CountVectorizer(binary=True, min_df=3)
        surrogate = LogisticRegression(max_iter=1000)
        weights = surrogate.fit(words.fit_transform(texts), malicious).coef_[0]
        self._weight = dict(zip(words.get_feature_names_out(), weights, strict=True))
        self._good = sorted(self._weight, key=self._weight.__getitem__)[:1000]
        self._random = Random(0)

    def edit(self, spam: Sequence[str]) -> dict[str, list[str]]:
        """By evader, what it sends."""
        best = self._good[:500]
        evaders = {
            "none": str,
            "invisible": partial(_WORD.sub, lambda m: m[0][0] + "\u200b" + m[0][1:]),
            "look-alike": partial(_WORD.sub, lambda m: _look_alike(m[0])),
            "19 good": partial(self._rewrite, 19, 0),
            "19 misspelt": partial(self._rewrite, 0, 19),
            "10 and 9": partial(self._rewrite, 10, 9),
            "100 good": partial(self._rewrite, 100, 0),
            "19 of 500": lambda text: self._rewrite(
                19, 0, text, self._random.sample(best, len(best))
            ),
        }
        return {name: list(map(evader, spam)) for name, evader in evaders.items()}

    def _rewrite(self, added: int, misspelt: int, text: str, good: Sequence[str] = ()) -> str:
        held = set(_WORD.findall(text.lower()))
        telling = sorted((-self._weight[w], w) for w in held if self._weight.get(w, 0) > 0)
        spelling = {word: self._misspell(word) for _, word in telling[:misspelt]}
        body = _WORD.sub(lambda m: spelling.get(m[0].lower(), m[0]), text)
        return " ".join([body, *[word for word in good or self._good if word not in held][:added]])

    def _misspell(self, word: str) -> str:
        """One letter after the first is doubled, dropped, moved, replaced or made a digit."""
        at = self._random.randrange(1, len(word))
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        other = self._random.choice(string.ascii_lowercase)
        endings = [2 * letter + tail, tail, tail[:1] + letter + tail[1:], other + tail]
        endings.append(_DIGITS.get(letter, letter) + tail)
        return head + self._random.choice([end for end in endings if head + end != word])


def _look_alike(word: str) -> str:
    return re.sub("[aceopxy]", lambda m: m[0].translate(_CYRILLIC), word, count=1)


def detection(score, ham: Sequence[str], sent: dict[str, list[str]]) -> dict[str, float]:
    """The share of each evader's mail that scores above all but 1% of the ham."""
    threshold = threshold_of(score(ham))
    return {name: float(np.mean(score(texts) > threshold)) for name, texts in sent.items()}


def threshold_of(ham_scores: np.ndarray) -> float:
    """At most 1% of the ham scores above this."""
    return float(np.quantile(ham_scores, 0.99, method="higher"))
