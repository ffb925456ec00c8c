"""A row's proof rests on the model and the threat, and not on the rows around it."""

import joblib
import numpy as np
import pandas as pd

from tests.contract.cases import each_case
from tests.contract.checks import PROVED, check_proofs, require

MORE_THAN_A_CHUNK = 20_100


def answers(attack) -> pd.DataFrame:
    names = ("status", "cost", "lower_bound")
    return pd.DataFrame({name: np.asarray(getattr(attack, name)) for name in names})


def other_batches(game):
    """Positions of rows, and their answers alone, shuffled, and behind other rows."""
    everyone = np.arange(len(game.rows))
    hardest, safe = game.optimum.edits.argmax(), game.optimum.cost.argmax()
    for rows in ([hardest], [safe], np.random.default_rng(0).permutation(everyone)):
        yield rows, answers(game.attack(game.rows.iloc[rows], game.rewards[rows]))
    others = game.training[:30]
    rewards = np.append(game.rewards_of(others), game.rewards)
    yield everyone, answers(game.attack(pd.concat([others, game.rows]), rewards))[len(others) :]


@each_case()
def test_other_rows(case):
    game = case.game()
    together = answers(game.attack(game.rows, game.rewards))
    # Only where no range is stated may the search take plausible values from the batch.
    may_differ = case.edits.needs_range(game) and not case.reference
    for rows, new in other_batches(game):
        check_proofs(game, new.status, new.cost, new.lower_bound, rows)
        old, new = together.iloc[rows].reset_index(), new.reset_index()
        agree = (old.status == new.status) & np.isclose(old.cost, new.cost, case.tolerance)
        proved = old.status.isin(PROVED), new.status.isin(PROVED)
        compared = np.logical_and(*proved) if may_differ else np.logical_or(*proved)
        require(agree | ~compared, "a proof is the same in another batch")


def assert_jobs_agree(game, n_rows):
    rows = np.resize(np.arange(len(game.rows)), n_rows)
    # Threads spare each test the start of new interpreters.
    with joblib.parallel_config(backend="threading"):
        one, two = (game.attack(game.rows.iloc[rows], game.rewards[rows], n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(answers(one), answers(two), check_exact=True)
    pd.testing.assert_frame_equal(one.edits, two.edits, check_exact=True)
    return rows, two


@each_case()
def test_jobs(case):
    assert_jobs_agree(case.game(), len(case.game().rows))


@each_case(lambda case: case.name in ("text-rewards", "counts-add", "table-reward-column"))
def test_jobs_over_several_chunks(case):
    rows, attack = assert_jobs_agree(case.game(), MORE_THAN_A_CHUNK)
    check_proofs(case.game(), attack.status, attack.cost, attack.lower_bound, rows)
