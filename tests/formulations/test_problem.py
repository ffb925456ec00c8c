import math
import pickle

import numpy as np
import pytest
from scipy import sparse

from formulations import CamouflageBatch, CamouflageProblem, Moves, total_cost

GOOD = {"feature": [0, 1], "cost": [1, 2], "gain": [1, 2], "gap": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cost": [1, -2]}, r"cost must not be negative.*cost\[1\] is -2"),
        ({"cost": [math.nan, 2]}, r"NaN.*cost\[0\]"),
        ({"cost": [1, math.inf]}, "cost must be finite"),
        ({"cost": [1, 1e-200]}, "from 1e-100"),
        ({"cost": ["one", 2]}, "cost must hold numbers"),
        ({"gain": [1, math.nan]}, r"gain must be finite.*gain\[1\] is nan"),
        ({"gain": [1]}, "lengths 2, 2 and 1"),
        ({"gain": [[1, 2]]}, "gain must be one-dimensional"),
        ({"feature": [0, 0.5]}, "feature must be integers"),
        ({"feature": [0, -1]}, "feature must not be negative"),
        ({"gap": math.nan}, "gap must be finite"),
        ({"budget": -1}, "budget must not be negative"),
    ],
)
def test_bad_problems_name_the_cause(change, message):
    with pytest.raises(ValueError, match=message):
        CamouflageProblem(**GOOD | change)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": [1, 2, 3]}, "3 entries for 2 gaps"),
        ({"own": Moves([0], [1], [1])}, "offsets must rise"),
        ({"own": Moves([0], [1], [1]), "offsets": [0, 2, 1]}, "offsets must rise"),
        ({"offsets": [0, 0]}, "needs 3 entries"),
        ({"blocked": np.eye(2)}, "sparse matrix"),
        ({"blocked": sparse.eye_array(3)}, "must have 2 rows"),
    ],
)
def test_bad_batches_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        CamouflageBatch([1, 2], **arguments)


def test_a_problem_keeps_its_own_read_only_arrays():
    cost = np.array([1.0, 2.0])
    problem = CamouflageProblem(**GOOD | {"cost": cost})
    cost[0] = 9
    for kept in problem, pickle.loads(pickle.dumps(problem)):
        assert kept.cost.tolist() == [1, 2]
        assert not kept.cost.flags.writeable


def test_costs_add_up_as_decimals():
    assert total_cost([0.1] * 200) == 20
    assert total_cost([3 * 0.1]) == 0.3
    assert total_cost([1e9, 1e-7, 1e-7]) == 1000000000.0000002
    assert total_cost([1, math.inf]) == math.inf


def test_accepts_checks_the_gap_the_budget_and_the_features():
    problem = CamouflageProblem([0, 0, 1, 2], [0.1, 0.1, 0.1, 0.2], [1, 1, 1, 1], 2, budget=0.3)
    assert problem.accepts([0, 2])
    assert not any(map(problem.accepts, ([0], [0, 1], [0, 3])))


def test_a_row_has_the_unblocked_shared_moves_and_its_own():
    batch = CamouflageBatch(
        gap=[1, 2],
        budget=[5, 6],
        shared=Moves([0, 1, 1, 2], [1, 2, 3, 4], [1, 1, 1, 1]),
        blocked=sparse.csr_array([[0, 0, 0], [0, 1, 0]]),
        own=Moves([7, 1], [8, 9], [1, 1]),
        offsets=[0, 1, 2],
    )
    problem, numbers = batch.problem(1)
    assert (problem.cost.tolist(), problem.gap, problem.budget) == ([1, 4, 9], 2, 6)
    assert numbers.tolist() == [0, 3, 5]
