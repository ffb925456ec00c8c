"""What is read out of a tree ensemble."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from advgame.core.arrays import Floats, Indices, Values
from advgame.core.instances import Instances
from advgame.scores.trees.inputs import Inputs, read_states
from formulations.trees import Forest


@dataclass(frozen=True, eq=False)
class Trees:
    """A score that is `bias` plus the leaves that a row reaches in `forest`.

    The forest has a column for each input feature of the classifier. A feature that no split uses
    has the one state 0. In any other, the last state is that of a missing value.

    Attributes
    ----------
    edges : for each feature, ascending numbers. A number's state is how many are below it.
    inputs : how the library reads its input, which the properties below tell.
    """

    forest: Forest
    bias: float
    edges: tuple[Floats, ...]
    inputs: Inputs

    @property
    def categories(self) -> tuple[Values | None, ...]:
        """Each feature's known categories, or None. Its states are these, unseen, and missing."""
        return self.inputs.categories

    @property
    def sentinels(self) -> tuple[float, ...]:
        """The numbers other than NaN that count as missing. Edges set each apart from the rest."""
        return () if self.inputs.sentinel is None else (self.inputs.sentinel.value,)

    @property
    def takes_blank(self) -> bool:
        """Whether the classifier accepts NaN in dense input."""
        return self.inputs.takes_blank

    @property
    def takes_unseen(self) -> bool:
        """Whether the classifier accepts a pandas category that it was not trained on."""
        return self.inputs.takes_unseen

    def states(
        self, features: Instances, columns: Sequence[int] | Indices | None = None
    ) -> Indices:
        """Each row's state in each of `columns`, by default all, from the classifier's input."""
        chosen = np.arange(len(self.edges)) if columns is None else np.asarray(columns, np.int64)
        return read_states(features, chosen, self.forest.states, self.edges, self.inputs)

    def against(self, threshold: float, sign: int) -> Self:
        """The trees of `sign * (score - threshold)`."""
        forest = self.forest._replace(value=sign * self.forest.value)
        return replace(self, forest=forest, bias=sign * (self.bias - threshold))


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A classifier's trees, and how its library gets from their raw score to a class.

    Attributes
    ----------
    trees : the raw score, which rises towards the second class.
    raw_score : the library's own raw score, given the classifier and its input.
    rounding_error : a bound on the difference between those two, for any row.
    threshold, second_wins_ties : the raw score at which the class turns, and the class there.
    log_odds_scale : the log odds per unit of raw score; None if that is itself the probability.
    is_single : whether probabilities are computed in float32.
    """

    trees: Trees
    raw_score: Callable[[Any, Instances], Values]
    rounding_error: float
    threshold: float = 0.0
    second_wins_ties: bool = False
    log_odds_scale: float | None = 1.0
    is_single: bool = False

    def measure(self, classifier: Any, features: Instances) -> Floats:
        """The library's own raw score of each row."""
        raw = np.asarray(self.raw_score(classifier, features), np.float64)
        return raw if raw.ndim == 1 else raw[:, 1] - raw[:, 0]


type Reader = Callable[[Any], Ensemble]
