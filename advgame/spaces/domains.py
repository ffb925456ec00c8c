"""What is known of each column's values, from the model, the column's type and the data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Values
from advgame.core.instances import Instances, column, column_type, is_nullable
from advgame.core.names import require_known
from advgame.scores.columns import ColumnUse
from advgame.threats.column_cost import is_numeric
from advgame.threats.moves import MAX_SEEN_VALUES, Domain

UNSEEN = "never seen"


@dataclass
class Domains(Mapping[str, Domain]):
    """Each column's domain, worked out only for the columns that a threat asks about.

    With `listed`, the domains are closed to blanks and new categories and have their moves
    listed, as a defence needs that weighs every move. `rests_on_rows` tells if a domain so far
    took plausible values from the table.
    """

    positions: Mapping[str, int]
    uses: Mapping[str, ColumnUse]
    table: Instances
    reference: Instances | None
    listed: bool = False
    rests_on_rows: bool = False
    found: dict[str, Domain] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Domain:
        if name not in self.found:
            self.found[name] = self._domain(name, self.uses.get(name, ColumnUse()))
        return self.found[name]

    def _domain(self, name: str, use: ColumnUse) -> Domain:
        places = (
            self._places(name) if use.categories is None else [(self.table, self.positions[name])]
        )
        kinds = {column_type(*place).kind for place in places}
        holds_blank = kinds != {"b"} or any(is_nullable(*place) for place in places)
        takes_blank = use.takes_blank and holds_blank and not self.listed
        if kinds == {"b"} and use.categories is None:
            switch = Domain(np.array([False, True]), not self.listed, complete=True, effect="steps")
            return replace(switch, edges=use.edges, blanks=[np.nan]) if takes_blank else switch
        whole, closed = kinds <= set("biu"), use.categories is not None
        values = self._plausible(name, use, whole) if use.categories is None else use.categories
        complete = closed or self.reference is not None
        if self.listed:
            whole = is_numeric(values) and not np.any(values.astype(np.float64) % 1)
            return Domain(values, closed, complete, use.effect, whole=whole)
        numeric, blanks = is_numeric(values), []
        unseen: list[object] = []
        if kinds == {"b"}:
            unseen = [on for on in (False, True) if use.takes_unseen and on not in values]
        elif use.takes_unseen and (closed or not numeric):
            unseen = [unseen_value(values.tolist(), numeric)]
        if takes_blank:
            # An encoder tells None from NaN, in a column that can hold both.
            blanks = [np.nan, *[None] * (not numeric), *use.sentinels]
        return Domain(
            values, closed, complete, use.effect, use.edges, whole, blanks, unseen, use.may_refuse
        )

    def _plausible(self, name: str, use: ColumnUse, whole: bool) -> Values:
        """The values in the reference or else the table, thinned, and one in each of the bins."""
        if self.reference is None and use.examples_suffice:
            return use.examples
        self.rests_on_rows |= self.reference is None
        seen = pd.unique(column(*self._places(name)[-1]))
        seen = seen[~(pd.isna(seen) | pd.Index(seen, dtype=object).isin(use.sentinels))]
        values = np.asarray(pd.Index(seen.tolist() if seen.dtype == object else seen).sort_values())
        if len(values) > MAX_SEEN_VALUES:
            values = values[np.linspace(0, len(values) - 1, MAX_SEEN_VALUES).astype(int)]
        examples = use.examples
        if whole and len(examples) and not np.any(examples[[0, -1]] % 1):
            examples = examples[examples % 1 == 0].astype(np.int64)
        if self.reference is None:
            examples = np.union1d(examples, [0, 1]) if self._looks_on_off else examples
        elif len(values) and len(examples) and not self.listed:
            examples = examples[(values[0] <= examples) & (examples <= values[-1])]
        return np.union1d(values, examples) if len(examples) else values

    def _places(self, name: str) -> Sequence[tuple[Instances, int]]:
        """Where the column is: in the table, and then in the reference if there is one."""
        position, reference = self.positions[name], self.reference
        if reference is None:
            return [(self.table, position)]
        if isinstance(reference, pd.DataFrame):
            require_known(name, self._reference_columns, "column of the reference data:")
            return [(self.table, position), (reference, self._reference_columns[name])]
        if reference.shape[1] != len(self):
            raise ValueError(
                f"mismatched lengths: the reference has {reference.shape[1]} columns, "
                f"but the table has {len(self)}"
            )
        return [(self.table, position), (reference, position)]

    @cached_property
    def _reference_columns(self) -> dict[str, int]:
        return {str(name): at for at, name in enumerate(getattr(self.reference, "columns", ()))}

    @cached_property
    def _looks_on_off(self) -> bool:
        """Whether the table holds only zeros and ones. That makes both plausible, and no more."""
        cells = self.table.data if sparse.issparse(self.table) else self.table
        frame = pd.DataFrame(cells, copy=False)
        return all(part.isin([0, 1]).all(axis=None) for part in (frame.head(1), frame))

    def __contains__(self, name: object) -> bool:
        return name in self.positions

    def __iter__(self) -> Iterator[str]:
        return iter(self.positions)

    def __len__(self) -> int:
        return len(self.positions)


def unseen_value(known: list[object], numeric: bool) -> object:
    """A category that is not among the `known` ones."""
    if numeric:
        return np.floor(np.max(np.array(known, np.float64), initial=0)) + 1
    name = UNSEEN
    while name in known:
        name += "!"
    return name
