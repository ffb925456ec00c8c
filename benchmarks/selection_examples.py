"""Two examples of Farchi et al.: the columns {x, 2x, y, 2y}, and the span of a derivative."""

import numpy as np
import pandas as pd
from scipy.signal import savgol_filter
from sklearn.linear_model import LinearRegression

from advgame.selection import (
    StrategicSelector,
    compare_selections,
    expected_hits,
    partition_game,
    squaring_attack,
)
from solvers import solve_zero_sum

SPANS = [7, 11, 15, 21, 31, 45, 61]
STEPS = np.arange(2000)


def doubled_columns():
    x, y = np.random.default_rng(0).normal(size=(2, 4000))
    table, target = pd.DataFrame({"x": x, "2x": 2 * x, "y": y, "2y": 2 * y}), x + y
    train, test = (table[:1000], target[:1000]), (table[1000:], target[1000:])
    selector = StrategicSelector(LinearRegression(), attack=squaring_attack, random_state=0)
    selector.fit(*train)
    print("Learning x + y from {x, 2x, y, 2y} while the attacker squares a column of each pair")
    print(f"Expected hits: {expected_hits(selector.groups_)} by the formula,", end=" ")
    print(f"{-partition_game(selector.groups_).solve('enumerate').value:.6g} by the full program")
    print(selector.to_frame().round(3), "\nR2 on fresh rows", sep="\n")
    print(compare_selections(selector, *train, *test).round(3))


def span_errors(height, rng):
    """Error of the smoothed derivative (spans, attacked spans), relative to guessing zero.

    The load is a daily and a half-daily wave, read every ten minutes with noise. To disturb a
    span, the attacker adds a wave 1.5 spans long, near which that span is most sensitive.
    """
    frequencies = 2 * np.pi / np.array([[144], [72]])
    angles = frequencies * STEPS + rng.uniform(0, 2 * np.pi, (2, 1))
    load = np.sin(angles).sum(axis=0) + 0.1 * rng.normal(size=len(STEPS))
    slope = (frequencies * np.cos(angles)).sum(axis=0)
    waves = 2 * np.pi / (1.5 * np.array(SPANS))[:, None]
    attacked = load + height * np.sin(waves * STEPS + rng.uniform(0, 2 * np.pi, waves.shape))
    estimates = np.array([savgol_filter(attacked, span, 1, deriv=1) for span in SPANS])
    return ((estimates - slope) ** 2).mean(axis=2) / np.mean(slope**2)


def span_game(height):
    rng = np.random.default_rng(0)
    known, fresh = (np.array([span_errors(height, rng) for _ in range(20)]) for _ in range(2))
    equilibrium = solve_zero_sum(-known.mean(axis=0))
    mixes = {
        "equilibrium": equilibrium.row,
        "uniform play": np.full(len(SPANS), 1 / len(SPANS)),
        "best fixed span": np.eye(len(SPANS))[known.mean(axis=0).max(axis=1).argmin()],
    }
    played = zip(SPANS, equilibrium.row, strict=True)
    row = {"height": height, "spans played": ", ".join(f"{s}: {p:.2f}" for s, p in played if p)}
    for name, mix in mixes.items():
        errors = mix @ fresh
        worst = errors[:, errors.mean(axis=0).argmax()]
        row[name] = f"{worst.mean():.3f} +- {worst.std(ddof=1) / np.sqrt(len(worst)):.3f}"
    return row


if __name__ == "__main__":
    doubled_columns()
    print("\nThe span of a smoothed derivative: worst relative squared error on 20 fresh series")
    print(pd.DataFrame([span_game(height) for height in (0.1, 0.3, 1, 3)]).to_string(index=False))
