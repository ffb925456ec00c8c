"""Edits to columns in which the score is a staircase, as that of trees is.

The steps are found by asking the model, so nothing here knows how a library compares or rounds.
"""

from functools import cached_property

import numpy as np

from tests.contract.edits.columns import Column, ColumnEdits


class SteppedColumn(Column):
    """Of a range too long to list, offers the ends and the two neighbours at every step."""

    def __init__(self, game, name, keys):
        super().__init__(game, name, keys)
        self.game, self.name, self.slides = game, name, False

    def values(self):
        return (
            self._around_steps
            if self.numeric and not self.listed and not self.step
            else super().values()
        )

    @cached_property
    def _around_steps(self) -> list:
        # Some training row reaches every split, and every split is within their range.
        seen = np.unique(self.game.training[self.name].dropna())
        points = np.concatenate([seen[:1] - 1, seen, seen[-1:] + 1])
        found = [bound for bound in (self.low, self.high) if np.isfinite(bound)]
        low, high = points[:-1], points[1:]
        while True:
            differs = self._scores_of_all(low) != self._scores_of_all(high)
            has_step = differs.any(axis=1)
            if not has_step.any():
                return [*found, np.nan]
            low, high = low[has_step], high[has_step]
            witnesses = self.game.training.iloc[differs[has_step].argmax(axis=1)]
            before, after = self._bisect(witnesses, low, high)
            found += [*before.tolist(), *after.tolist()]
            low, high = np.append(low, after), np.append(before, high)

    def _bisect(self, rows, low, high):
        """For each row, neighbouring values between which its score leaves that at `low`."""
        start = self._scores(rows, low)
        for _ in range(50):
            middle = (low + high) // 2 if self.whole else (low + high) / 2
            stays = self._scores(rows, middle) == start
            low, high = np.where(stays, middle, low), np.where(stays, high, middle)
        return low, high

    def _scores_of_all(self, values):
        """Shape (values, training rows)."""
        n = len(self.game.training)
        rows = self.game.training.iloc[np.tile(np.arange(n), len(values))]
        return self._scores(rows, np.repeat(values, n)).reshape(len(values), n)

    def _scores(self, rows, values):
        instances = self.game.form.write(rows.assign(**{self.name: values}))
        return self.game.model.predict_proba(instances)[:, 1]


class SteppedEdits(ColumnEdits):
    column_type = SteppedColumn
