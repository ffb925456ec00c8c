"""Generated data for the paper's social-security story."""

import numpy as np
import pandas as pd


def synthetic_benefits(n_rows: int = 3000, seed: int = 0) -> pd.DataFrame:
    """Invented applications for support; the last column, `eligible`, is the label.

    Eligibility depends on means, household and health. Each is recorded in several columns.

    >>> synthetic_benefits(100).shape
    (100, 9)
    """
    rng = np.random.default_rng(seed)
    means, household, illness = rng.normal(size=(3, n_rows))

    def record(truth: np.ndarray, typical: float, spread: float, noise: float) -> np.ndarray:
        value = typical + spread * (truth + noise * rng.normal(size=n_rows))
        return np.asarray(value.clip(0).round(), dtype=int)

    need = household + illness - 1.5 * means + 0.4 * rng.normal(size=n_rows)
    return pd.DataFrame(
        {
            "taxable_income": record(means, 32_000, 11_000, 0.2),
            "savings": record(means, 9_000, 3_500, 0.4),
            "home_owner": np.minimum(record(means, 0.5, 1, 0.3), 1),
            "family_size": 1 + record(household, 2.5, 1.2, 0.2),
            "children": record(household, 1.5, 1.1, 0.3),
            "food_spending": record(household, 520, 150, 0.4),
            "sick_days": record(illness, 14, 6, 0.3),
            "medical_costs": record(illness, 1_800, 700, 0.3),
            "eligible": need > 0.3,
        }
    )
