"""What the commands use when the user has not said: the threat, the reward and the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from advgame.aware import AdversaryAwareClassifier
from advgame.core.names import require_known
from advgame.core.table_encoding import describe_columns, table_encoder
from advgame.core.utilities import Utilities
from advgame.files import find_column
from advgame.files.synonyms import read_synonyms
from advgame.hardened import HardenedClassifier
from advgame.models.unseen import WaryBayes, WaryHardened
from advgame.naive_bayes import NaiveBayes
from advgame.normalising import WORD_PATTERN, FragmentVectorizer, TextNormaliser
from advgame.threats import (
    AddLength,
    AddWords,
    Combined,
    FeatureCosts,
    Misspell,
    RemoveWords,
    Synonyms,
    TableThreat,
    Threat,
    read_threat,
)
from advgame.threats.feature_costs import for_aware
from advgame.threats.moves import DEFAULT_REWARD, check_cost
from advgame.threats.one_hot import find_one_hot

DEFENCES = ("hardened", "aware", "none")
ANY_COLUMN_REWARD = 3.0
TEXT_THREAT = "add-and-misspell"
_PRICES = {
    TEXT_THREAT: "1 a word, misspelling up to a quarter",
    "add-words": "1 a word",
    "add-length": "0.1 a character",
    "synonyms": "1 a swap",
    "remove-words": "1 a word",
    "misspell": "1 a word, up to a quarter of the words",
    "any-column": "1 to change any column",
}
_PLAIN_THREATS: dict[str, Threat] = {
    TEXT_THREAT: Combined([AddWords(), Misspell()]),
    "add-words": AddWords(),
    "add-length": AddLength(),
    "remove-words": RemoveWords(),
    "misspell": Misspell(),
    "any-column": FeatureCosts({}, default=1),
}


@dataclass(frozen=True)
class Scenario:
    """A threat with its reward, which is a number or a column's name."""

    threat: Threat
    reward: float | str
    name: str

    @property
    def description(self) -> str:
        price = f" ({_PRICES[self.name]})" if self.name in _PRICES else ""
        reward = f"column {self.reward!r}" if isinstance(self.reward, str) else f"{self.reward:g}"
        tied = getattr(self.threat, "one_hot", None)
        ties = f", with the dummies of {', '.join(tied)} tied" if tied else ""
        return f"{self.name}{price}{ties}, for a reward of {reward}"


def choose_scenario(
    instances: Sequence[str] | pd.DataFrame,
    threat: str | None = None,
    reward: float | str | None = None,
    synonyms: Path | None = None,
    default: Scenario | None = None,
    columns: Sequence[str] | None = None,
) -> Scenario:
    """The scenario that a threat's name or file stands for, against texts or a table.

    "any-column" ties the dummies that it finds among `columns`, by default all of them.

    >>> choose_scenario(["cheap pills"], "add-length").description
    'add-length (0.1 a character), for a reward of 20'
    """
    is_table = isinstance(instances, pd.DataFrame)
    if synonyms is not None and threat not in (None, "synonyms"):
        raise ValueError(f"`synonyms=` goes with `threat='synonyms'`, not with {threat!r}")
    if threat is not None or synonyms is not None:
        chosen = _read_scenario(threat or "synonyms", synonyms)
    else:
        chosen = default or _read_scenario("any-column" if is_table else TEXT_THREAT, None)
    if isinstance(chosen.threat, TableThreat) and not is_table:
        raise ValueError(f"the threat {chosen.name} edits columns, but the data is text")
    if isinstance(instances, pd.DataFrame) and chosen.threat is _PLAIN_THREATS["any-column"]:
        read = instances.filter(columns) if columns else instances
        tied = FeatureCosts({}, default=1, one_hot=find_one_hot(read) or None)
        chosen = replace(chosen, threat=tied)
    reward = _read_reward(chosen.reward if reward is None else reward, instances)
    return Scenario(chosen.threat, reward, chosen.name)


def default_model(
    instances: Sequence[str] | pd.DataFrame,
    scenario: Scenario,
    defence: str = "none",
    utilities: Utilities | None = None,
    random_state: int = 0,
) -> BaseEstimator:
    """A model to fit on `instances`, which should be training rows: they set a table's bins.

    "none" is naive Bayes: on words present, on word counts if the threat swaps or removes words,
    or on a table's categories. "aware" wraps that, and "hardened" is logistic regression.
    Text is normalised first, and against misspelling the hardened model also reads fragments.
    On a table, no category is more suspicious than an unseen or blank one.

    >>> default_model(["cheap pills"], choose_scenario(["cheap pills"]))[-1]
    NaiveBayes()
    """
    require_known(defence, DEFENCES, "defence")
    threat, reward, hardened = scenario.threat, scenario.reward, defence == "hardened"
    options: dict[str, Any] = {}
    if isinstance(instances, pd.DataFrame):
        if not isinstance(threat, TableThreat):
            raise ValueError(
                f"the threat {scenario.name} edits text, but the data is a table; name a column "
                "of text with `text=`, or give `threat=` a file of column costs"
            )
        columns = describe_columns(instances)
        features = [FrozenEstimator(table_encoder(columns, one_hot=hardened))]
        codes = [column.codes for column in columns]
        bayes = NaiveBayes("categorical", utilities=utilities, min_categories=codes)
        plain = WaryBayes(make_pipeline(*features, bayes).steps)
        harden: type[HardenedClassifier] = WaryHardened
    else:
        counts = _includes(threat, Synonyms, RemoveWords)
        # Words seen once teach nothing, and in a small corpus they may be all there is.
        min_df = 3 if len(instances) >= 1000 else 1
        words = CountVectorizer(binary=not counts, min_df=min_df, token_pattern=WORD_PATTERN)
        if hardened and _includes(threat, Misspell) and not counts:
            # The folds judge by the informed attacker, who prefers a strength that detects less.
            words, options = FragmentVectorizer(min_df=min_df), {"strength": 2.0}
        features = [TextNormaliser(), words]
        bayes = NaiveBayes("multinomial" if counts else "bernoulli", utilities=utilities)
        plain, harden = make_pipeline(*features, bayes), HardenedClassifier
    if hardened:
        linear = make_pipeline(*features, LogisticRegression(max_iter=1000))
        return harden(
            linear, threat, reward, utilities=utilities, random_state=random_state, **options
        )
    if defence == "aware":
        return AdversaryAwareClassifier(plain, for_aware(threat), reward)
    return plain


def _read_scenario(name: str, synonyms: Path | None) -> Scenario:
    if name == "synonyms":
        return Scenario(_synonyms(synonyms), DEFAULT_REWARD, name)
    if name in _PLAIN_THREATS:
        reward = ANY_COLUMN_REWARD if name == "any-column" else DEFAULT_REWARD
        return Scenario(_PLAIN_THREATS[name], reward, name)
    if not (Path(name).suffix or Path(name).exists()):
        require_known(name, _PRICES, "threat")
    threat, stated = read_threat(name)
    return Scenario(threat, DEFAULT_REWARD if stated is None else stated, Path(name).name)


def _synonyms(path: Path | None) -> Synonyms:
    if path is not None:
        return Synonyms.from_wordnet(path) if path.is_dir() else Synonyms(read_synonyms(path))
    try:
        return Synonyms.from_wordnet()
    except ValueError as error:
        raise ValueError(f"{error}; or give `synonyms=` another folder or a CSV file") from None


def _read_reward(reward: float | str, instances: Sequence[str] | pd.DataFrame) -> float | str:
    try:
        number = float(reward)
    except ValueError:
        if not isinstance(instances, pd.DataFrame):
            raise ValueError(f"the reward for text must be a number, not {reward!r}") from None
        return find_column(instances.columns, str(reward))
    check_cost(number, "the reward")
    return number


def _includes(threat: Threat, *kinds: type) -> bool:
    if isinstance(threat, Combined):
        return any(_includes(part, *kinds) for part in threat.threats)
    return isinstance(threat, kinds)
