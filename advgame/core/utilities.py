"""What each outcome is worth to the classifier."""

import math
from dataclasses import asdict, dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from advgame.core.arrays import Floats


@dataclass(frozen=True)
class Utilities:
    """The classifier's utility (U_C) for each outcome. Positive means malicious.

    >>> round(Utilities(false_positive=-10).log_threshold, 3)
    1.705
    """

    true_positive: float = 1
    false_positive: float = -1
    false_negative: float = -1
    true_negative: float = 1

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not isinstance(value, Real) or not math.isfinite(value):
                raise ValueError(f"the utility {name} must be a finite number, not {value!r}")
        for right, wrong in [
            ("true_positive", "false_negative"),
            ("true_negative", "false_positive"),
        ]:
            if getattr(self, right) <= getattr(self, wrong):
                raise ValueError(
                    f"these utilities reward errors: {right} ({getattr(self, right)}) "
                    f"must be greater than {wrong} ({getattr(self, wrong)})"
                )

    @property
    def miss_loss(self) -> float:
        """What is lost by delivering a malicious instance."""
        return self.true_positive - self.false_negative

    @property
    def block_loss(self) -> float:
        """What is lost by flagging an innocent instance."""
        return self.true_negative - self.false_positive

    @property
    def log_threshold(self) -> float:
        """The log odds above which flagging pays (Equation 6 of Dalvi et al.)."""
        return math.log(self.block_loss / self.miss_loss)

    def per_instance(self, is_malicious: ArrayLike, flagged: ArrayLike) -> Floats:
        """The utility of each decision. `flagged` holds booleans or chances; shapes broadcast."""
        chance = np.asarray(flagged, dtype=np.float64)
        return np.where(
            is_malicious,
            self.false_negative + chance * self.miss_loss,
            self.true_negative - chance * self.block_loss,
        )

    def score(self, is_malicious: ArrayLike, flagged: ArrayLike) -> float:
        """The mean utility of the decisions `flagged`; both arguments have shape (n,)."""
        if np.shape(is_malicious) != np.shape(flagged):
            raise ValueError(
                f"mismatched lengths: {np.size(is_malicious)} labels "
                f"and {np.size(flagged)} decisions"
            )
        if not np.isin(np.asarray(is_malicious, object), (0, 1)).all():
            raise ValueError("is_malicious must hold booleans, such as labels == 'spam'")
        chance = np.asarray(flagged, dtype=np.float64)
        if not np.all((chance >= 0) & (chance <= 1)):
            raise ValueError("flagged must hold booleans or chances from 0 to 1")
        return float(self.per_instance(is_malicious, flagged).mean())


def read_utilities(utilities: Utilities | None) -> Utilities:
    """The given utilities; by default, those under which both errors cost the same."""
    if not isinstance(utilities, Utilities | None):
        raise ValueError(f"utilities must be a Utilities object, not {utilities!r}")
    return utilities or Utilities()
