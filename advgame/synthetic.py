"""Small seeded data sets for trying advgame without data of one's own.

They are generated, and say nothing about real mail or real claims.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from advgame.core.arrays import Flags

# Each entry is a word that spam favours, then milder words for the same thing.
_SALES_TALK = """
    free complimentary included, cheap inexpensive affordable, cash funds payment,
    win earn receive, prize award, buy purchase order, offer proposal suggestion,
    click select open, urgent pressing, guaranteed assured confirmed, discount reduction,
    deal agreement arrangement, amazing notable, money budget funding, bonus supplement,
    instant prompt, exclusive private, huge large substantial, claim request collect,
    loan advance, profit return, secret confidential, pills tablets, hurry, winner, casino,
    unsubscribe, million, lottery, credit, investment, luxury, limited, bargain, viagra, rich
"""
_OFFICE_TALK = """
    meeting thanks project report agenda draft team attached schedule review notes lunch
    tomorrow budget question minutes slides seminar deadline comments office colleague monday
    friday data paper room call results summary proposal committee department presentation
    spreadsheet trainer feedback revision quarterly discussion lab memo fyi
"""
_SMALL_TALK = """
    the to and you for this with your we our please today now new time week more here will can
    get see about from have all just information people best next know make email need help
    online day look send good work first back only details list service number available
"""

SYNONYMS: dict[str, list[str]] = {
    word: milder for word, *milder in map(str.split, _SALES_TALK.split(",")) if milder
}
"""A synonym table for the words of `synthetic_mail`."""


def synthetic_mail(n: int = 1000, random_state: int | None = 0) -> tuple[list[str], Flags]:
    """`n` short messages, about 30% of them spam, and which ones are.

    >>> texts, is_spam = synthetic_mail(200)
    >>> len(texts), is_spam.dtype
    (200, dtype('bool'))
    """
    random = np.random.default_rng(random_state)
    is_spam = _labels(n, 0.3, random)
    topics = [
        [entry.split()[0] for entry in _SALES_TALK.split(",")],
        [word for milder in SYNONYMS.values() for word in milder],
        _OFFICE_TALK.split(),
        _SMALL_TALK.split(),
    ]
    words = np.concatenate(topics)
    # Within a topic, earlier words are commoner, as in real language.
    zipf = [1 / (np.arange(len(topic)) + 6) for topic in topics]
    zipf = [weights / weights.sum() for weights in zipf]
    texts = []
    for spam in is_spam:
        # Every message has its own blend, so some spam is mild and some ham is pushy.
        blend = random.dirichlet([7, 0.8, 1.5, 12] if spam else [1.1, 3, 6, 12])
        chances = np.concatenate([share * z for share, z in zip(blend, zipf, strict=True)])
        drawn = random.choice(words, size=random.integers(12, 45), p=chances)
        texts.append(" ".join(drawn).capitalize() + ".")
    return texts, is_spam


def synthetic_claims(n: int = 1000, random_state: int | None = 0) -> tuple[pd.DataFrame, Flags]:
    """`n` insurance claims, about 25% of them fraud, and which ones are.

    Four columns are categories, three are whole numbers, and `amount` is the sum claimed.

    >>> claims, is_fraud = synthetic_claims(200)
    >>> list(claims.select_dtypes("number"))
    ['policy_months', 'prior_claims', 'days_to_report', 'amount']
    """
    random = np.random.default_rng(random_state)
    is_fraud = _labels(n, 0.25, random)

    def category(values: list[str], honest: list[float], fraud: list[float]) -> NDArray[np.str_]:
        drawn = random.choice(values, n, p=fraud), random.choice(values, n, p=honest)
        return np.where(is_fraud, *drawn)

    claims = {
        "channel": category(["agent", "phone", "web"], [0.5, 0.3, 0.2], [0.15, 0.25, 0.6]),
        "incident": category(
            ["collision", "fire", "theft", "water"], [0.5, 0.1, 0.15, 0.25], [0.2, 0.25, 0.45, 0.1]
        ),
        "police_report": category(["no", "yes"], [0.3, 0.7], [0.75, 0.25]),
        "witness": category(["no", "yes"], [0.45, 0.55], [0.8, 0.2]),
        "policy_months": 1 + random.binomial(59, expit(random.normal(np.where(is_fraud, -1.2, 0)))),
        "prior_claims": random.poisson(np.where(is_fraud, 1.6, 0.6)),
        "days_to_report": random.negative_binomial(3, np.where(is_fraud, 0.28, 0.45)),
        "amount": random.lognormal(np.where(is_fraud, 7.9, 7.4), 0.6).round(2),
    }
    return pd.DataFrame(claims), is_fraud


def _labels(n: int, share: float, random: np.random.Generator) -> Flags:
    if n < 2:
        raise ValueError(f"two classes need n of at least 2, got {n}")
    return random.permutation(np.arange(n) < max(1, round(share * n)))
