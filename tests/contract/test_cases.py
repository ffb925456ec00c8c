"""The suite can fail: its cases are varied, and its checks reject wrong answers."""

import numpy as np
import pytest

from tests.contract.cases import CASES, each_case
from tests.contract.checks import check_proofs, check_sent, untouched

BY_NAME = {case.name: case for case in CASES}


def test_names_are_unique():
    assert len(BY_NAME) == len(CASES)


@each_case()
def test_a_case_has_rows_of_every_kind(case):
    game = case.game()
    cost, edits = (values[game.malicious] for values in game.optimum)
    assert not game.flagged.all(), "no row passes unedited"
    assert np.isinf(cost).any(), "no row is safe"
    assert (edits > 1).any(), "no row needs several edits"


def test_bisection_agrees_with_a_closed_form():
    game = BY_NAME["distance-real-unbounded"].game()
    slope = game.model[-1].coef_[0, 0] / game.model[0].scale_[0]
    alone, helped = (
        1.3 * game.model.decision_function(rows).clip(0) / slope
        for rows in (game.rows, game.rows.assign(c=-0.5))
    )
    cost = np.minimum(alone, helped + 0.4)
    assert game.optimum.cost == pytest.approx(np.where(cost < 3, cost, np.inf), rel=1e-9)


@pytest.mark.parametrize(
    ("status", "cost", "lower_bound", "complaint"),
    [
        ("infeasible", np.inf, 0, "has no evasion"),
        ("optimal", 3, 0, "is the optimum"),
        ("feasible", 1, 0, "below the optimum"),
        ("feasible", 3, 3, "lower bound"),
        ("feasible", 4, 0, "less than the reward"),
        ("unknown", np.inf, 0, "proves every row"),
    ],
)
def test_a_false_claim_is_rejected(status, cost, lower_bound, complaint):
    game = BY_NAME["text-add"].game()
    rows = np.flatnonzero(game.optimum.cost == 2)[:1]
    with pytest.raises(AssertionError, match=complaint):
        check_proofs(game, [status], [cost], [lower_bound], rows)


def test_a_forbidden_edit_is_rejected():
    game = BY_NAME["table-mixed"].game()
    sent = game.rows.assign(risk=game.rows.risk.mask(game.flagged, -99))
    with pytest.raises(AssertionError, match="allows the edits"):
        check_sent(game, sent, game.flagged, game.flagged * 1.0)


def test_a_write_to_the_callers_data_is_noticed():
    values = np.zeros(3)
    with pytest.raises(AssertionError, match="was changed"), untouched(values):
        values[0] = 1
