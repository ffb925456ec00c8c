from itertools import product

import numpy as np
import pytest
from scipy import sparse

from advgame import Utilities
from advgame.equilibrium import nash_equilibrium


def payoffs(innocent, malicious, costs, reward, utilities, flag, strategy):
    """Equations 1 and 2, summed term by term."""
    total, classifier, adversary = innocent.sum() + malicious.sum(), 0.0, 0.0
    for i in range(len(flag)):
        classifier += innocent[i] * (
            flag[i] * utilities.false_positive + (1 - flag[i]) * utilities.true_negative
        )
        for j in np.flatnonzero(strategy[i]):
            traffic = malicious[i] * strategy[i, j]
            classifier += traffic * (
                flag[j] * utilities.true_positive + (1 - flag[j]) * utilities.false_negative
            )
            adversary += traffic * ((1 - flag[j]) * reward[i] - (costs[i, j] if i != j else 0))
    return classifier / total, adversary / total


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("seed", range(25))
def test_no_pure_strategy_of_either_side_does_better(seed, binary):
    random = np.random.default_rng(seed)
    size = 4
    innocent, malicious = random.integers(0, 6, (2, size)) + np.eye(2, size)
    allowed = random.random((size, size)) < 0.6
    costs = np.where(allowed, 1.0 if binary else random.integers(0, 12, allowed.shape) / 2, np.inf)
    reward = np.full(size, 3.0) if binary else random.integers(0, 8, size)
    utilities = Utilities(2, -random.choice([0.5, 1, 10]), -1, 0.25)
    found = nash_equilibrium(innocent, malicious, allowed if binary else costs, reward, utilities)
    game = innocent, malicious, costs, reward, utilities

    strategy = found.strategy.toarray()
    np.testing.assert_allclose(strategy.sum(axis=1), 1)
    assert strategy.min() >= 0
    classifier, adversary = payoffs(*game, found.flag_chance, strategy)
    assert (found.classifier_utility, found.adversary_utility) == pytest.approx(
        (classifier, adversary)
    )
    best_classifier = max(payoffs(*game, f, strategy)[0] for f in product([0, 1], repeat=size))
    best_adversary = max(
        payoffs(*game, found.flag_chance, np.eye(size)[list(targets)])[1]
        for targets in product(*map(np.flatnonzero, allowed | np.eye(size, dtype=bool)))
    )
    assert (best_classifier, best_adversary) == pytest.approx((classifier, adversary))
    assert max(found.classifier_regret, found.adversary_regret) < 1e-9


def test_a_game_with_no_pure_equilibrium():
    found = nash_equilibrium([1, 0], [0, 4], [[0, np.inf], [5, 0]], 20, Utilities(1, -3, -1, 1))
    # Camouflage must only break even, and must arrive just often enough to be worth flagging.
    assert found.flag_chance == pytest.approx([0.75, 1])
    assert found.to_frame().malicious_sent.tolist() == pytest.approx([0.4, 0.4])
    assert found.adversary_utility == pytest.approx(0)


def test_sparse_costs_allow_only_what_is_stored():
    free = sparse.csr_array(([0.0], ([2], [1])), (3, 3))
    found = nash_equilibrium([9, 9, 0], [0, 0, 1], free)
    assert found.strategy.toarray()[2].tolist() == [0, 1, 0]
    assert found.adversary_utility == pytest.approx(20 / 19)


@pytest.mark.parametrize("false_positive", [-1e-9, -1, -1e12])
@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_probabilities_and_costs_of_very_different_sizes(false_positive, scale):
    random = np.random.default_rng(0)
    innocent, malicious = 10 ** random.uniform(-18, 0, (2, 60))
    costs = random.uniform(0, 8, (60, 60)) * scale
    found = nash_equilibrium(innocent, malicious, costs, scale, Utilities(1, false_positive, -1, 0))
    earned = (1 - found.flag_chance) * scale - costs * (1 - np.eye(60))
    np.testing.assert_allclose(
        (found.strategy.toarray() * earned).sum(axis=1), earned.max(axis=1), atol=1e-7 * scale
    )
    assert found.classifier_regret < 1e-8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"innocent": [1, np.nan]}, "innocent must hold finite"),
        ({"innocent": 1}, "a number for each instance"),
        ({"malicious": [0, 0]}, "all zero"),
        ({"malicious": [0, 1, 1]}, "malicious has 3 entries"),
        ({"costs": [[0, -1], [1, 0]]}, "negative or NaN"),
        ({"costs": [[0, np.nan], [1, 0]]}, "negative or NaN"),
        ({"costs": np.ones((3, 3))}, r"shape \(2, 2\)"),
        ({"reward": np.inf}, "reward must hold finite"),
        ({"time_limit": -1}, "time_limit"),
        ({"utilities": (1, -1, -1, 1)}, "Utilities"),
    ],
)
def test_bad_input_is_named(change, message):
    game = {"innocent": [1, 0], "malicious": [0, 1], "costs": np.ones((2, 2))}
    with pytest.raises(ValueError, match=message):
        nash_equilibrium(**game | change)


def test_a_game_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="too large"):
        nash_equilibrium(np.ones(4000), np.ones(4000), np.ones((4000, 4000), bool))


def test_solving_stops_at_the_time_limit():
    random = np.random.default_rng(0)
    game = *random.random((2, 100)), random.random((100, 100))
    with pytest.raises(TimeoutError, match="time_limit"):
        nash_equilibrium(*game, reward=1, time_limit=0)
    assert nash_equilibrium(*game, reward=1, time_limit=None).classifier_regret < 1e-8
