"""The cost of measuring each feature (V_i), in the forms that users give it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from advgame.core.arrays import Floats
from advgame.core.names import require_known

type MeasurementCosts = ArrayLike | Mapping[Any, float]


def read_costs(costs: MeasurementCosts, names: Sequence[str]) -> Floats:
    """A cost for each of `names`: from one number, one each, or a mapping (unlisted is free)."""
    if isinstance(costs, Mapping | pd.Series):
        by_name = dict.fromkeys(names, 0.0)
        for name, cost in costs.items():
            if str(name) not in by_name and all(map(str.isdigit, names)):
                raise ValueError(
                    f"unknown feature in measurement_costs: {name!r}; the features have no names, "
                    f"so give positions under {len(names)}, or feature_names"
                )
            require_known(str(name), by_name, "feature in measurement_costs:")
            by_name[str(name)] = cost
        costs = [by_name[name] for name in names]
    given = np.asarray(costs)
    if given.shape not in [(), (len(names),)]:
        raise ValueError(
            f"mismatched lengths: {given.size} measurement costs for {len(names)} features"
        )
    if given.dtype.kind not in "iuf":
        raise ValueError(f"measurement costs must be numbers, not {costs!r:.80}")
    each = np.full(len(names), given, np.float64)
    if len(bad := np.flatnonzero(~(each >= 0))):
        raise ValueError(
            "a measurement cost must not be negative or NaN, "
            f"but feature {names[bad[0]]!r} has {each[bad[0]]}"
        )
    return each
