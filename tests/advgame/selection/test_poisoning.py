import numpy as np
import pytest

from advgame.selection import OneFeatureAttack, mirroring_attack, squaring_attack


@pytest.mark.parametrize("rate", [0, 0.3, 1])
@pytest.mark.parametrize("share", [0.5, 0.1])
def test_class_means_move_by_the_predicted_amount(rate, share):
    rng = np.random.default_rng(0)
    y = rng.random(2000) < share
    values = rng.normal(np.where(y, 5, 1))
    means = np.array([values[~y].mean(), values[y].mean()])
    tampered = np.array([OneFeatureAttack(rate)(values, y, rng) for _ in range(200)])
    moved = np.column_stack([tampered[:, ~y].mean(axis=1), tampered[:, y].mean(axis=1)])
    predicted = (1 - rate) * means + rate * means.mean()
    error = moved.std(axis=0) / np.sqrt(len(moved))
    assert np.all(np.abs(moved.mean(axis=0) - predicted) <= 4 * error + 1e-12)


def test_categories_stay_valid_and_lose_their_information():
    y = np.arange(2000) % 2
    tampered = OneFeatureAttack()(np.array(["a", "b"])[y], y, np.random.default_rng(0))
    assert set(tampered) == {"a", "b"}
    assert np.mean(tampered[y == 0] == "a") == pytest.approx(0.5, abs=0.05)


def test_squaring_does_not_overflow_small_integers():
    assert squaring_attack(np.array([200], dtype=np.uint8), None, None) == [40_000]


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="rate"):
        OneFeatureAttack(1.5)
    with pytest.raises(ValueError, match="needs numbers"):
        mirroring_attack(np.array(["a"]), None, None)
