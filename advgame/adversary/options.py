"""The settings that the choice of a search depends on."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from advgame.core.instances import Instances
from advgame.scores.calls import DEFAULT_TIMEOUT
from advgame.search.queries import DEFAULT_QUERIES


@dataclass(frozen=True)
class Options:
    """The user's settings for an attack, as `Adversary` describes them."""

    method: str
    feature_names: Sequence[str] | None
    text_column: str | None
    reference: Instances | None
    max_queries: int = DEFAULT_QUERIES
    query_timeout: float = DEFAULT_TIMEOUT

    def column_names(self, table: Instances) -> list[str]:
        names = table.columns if isinstance(table, pd.DataFrame) else self.feature_names
        return list(map(str, range(table.shape[1]) if names is None else names))
