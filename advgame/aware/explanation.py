"""Why the aware classifier decided as it did."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from advgame.adversary import Adversary
from advgame.aware.decision import Decider
from advgame.aware.undos import count_moves
from advgame.core.instances import take


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """The bounds behind each decision, and the likeliest originals of each row.

    Attributes
    ----------
    bounds : a DataFrame with a line per row, as `AdversaryAwareClassifier.bounds` gives.
    origins : a DataFrame with a line per original, the likeliest of each row first: `row` (a
        position), `log_ratio` (how much likelier than the row it is, among malicious instances),
        its plain `score`, and the `cost` and `edits` that turn it into the row.
    originals : those originals, line for line, in the form that the rows were given.
    """

    bounds: Any
    origins: Any
    originals: Any

    def __repr__(self) -> str:
        shown = [table for table in (self.bounds, self.origins) if len(table)]
        return "\n\n".join(table.to_string(max_rows=30) for table in shown)


def explain_rows(decider: Decider, adversary: Adversary, instances: Any, top: int) -> Explanation:
    """Weigh the rows, restore the `top` origins of each, and have the adversary redo the edits."""
    columns, observed, mass = decider.weigh(instances, adversary.rewards(instances), top)
    bounds = pd.DataFrame(columns)
    likeliest = [(row, *origin) for row in sorted(mass.likeliest) for origin in mass.likeliest[row]]
    rows = np.array([row for row, _, _ in likeliest], np.int64)
    origins = pd.DataFrame({"row": rows, "log_ratio": [ratio for _, ratio, _ in likeliest]})
    if not likeliest:
        return Explanation(
            bounds, origins.assign(score=[], cost=[], edits=[]), take(instances, rows)
        )
    lists = [moves for *_, moves in likeliest]
    undone = count_moves(np.fromiter(chain(*lists), np.int64), map(len, lists), len(observed.moves))
    originals = observed.restore(rows, undone)
    attack = adversary.attack(originals, observed.reward[rows])
    edits = attack.to_frame().edits.to_numpy()
    origins = origins.assign(score=attack.score_before, cost=attack.cost, edits=edits)
    return Explanation(bounds, origins, originals)
