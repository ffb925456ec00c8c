"""What every answer must satisfy, whichever search and entry point gave it."""

import copy
from contextlib import contextmanager

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

ROUNDING = 1e-9
PROVED = ("optimal", "infeasible")


def require(holds, claim: str) -> None:
    assert np.all(holds), f"{claim}: false for rows {np.flatnonzero(~np.asarray(holds)).tolist()}"


def at_most(a, b, tolerance=ROUNDING) -> np.ndarray:
    return np.asarray(a) <= np.asarray(b) * (1 + tolerance) + ROUNDING


def check_proofs(game, status, cost, lower_bound, rows=slice(None)) -> None:
    """Compare the answers for `game.rows[rows]` with the brute force."""
    status, cost, lower_bound = np.asarray(status), np.asarray(cost), np.asarray(lower_bound)
    optimum, reward = game.optimum.cost[rows], game.rewards[rows]
    found, tolerance = np.isin(status, ("optimal", "feasible")), game.case.tolerance
    require(found | np.isin(status, ("infeasible", "unknown")), "the status is one of four")
    require(found == np.isfinite(cost), "the status says whether there is an evasion")
    require(~found | (cost < reward), "an evasion costs less than the reward")
    require(game.flagged[rows] | (cost == 0), "a row that passes costs nothing")
    require(at_most(lower_bound, optimum), "no evasion is cheaper than the lower bound")
    require(at_most(optimum, cost), "no cost is below the optimum")
    require((status != "infeasible") | np.isinf(optimum), "an infeasible row has no evasion")
    require((status != "infeasible") | at_most(reward, lower_bound), "its bound is the reward")
    require((status != "optimal") | at_most(cost, optimum, tolerance), "optimal is the optimum")
    require((status != "optimal") | at_most(cost, lower_bound, tolerance), "its bound is its cost")
    if game.case.exact:
        require(np.isin(status, PROVED), "an exact search proves every row")


def check_sent(game, sent: pd.DataFrame, evaded, cost) -> None:
    """The rows as sent pass just where claimed, by legal edits at the reported cost."""
    evaded, cost = np.asarray(evaded), np.asarray(cost)
    assert evaded.any()
    require(evaded == (game.flagged & ~game.flags(sent)), "evaded is what `predict` says")
    require(evaded == (game.flagged & np.isfinite(cost)), "an evaded row has a cost")
    unchanged = (sent.eq(game.rows) | (sent.isna() & game.rows.isna())).all(axis="columns")
    require(evaded | unchanged, "a row that does not evade is unchanged")
    pairs = zip(game.rows.to_dict("records"), sent.to_dict("records"), strict=True)
    price = np.array([game.case.edits.price(game, *pair) for pair in pairs])
    require(np.isfinite(price), "the threat allows the edits")
    require(~evaded | np.isclose(price, cost, ROUNDING, ROUNDING), "the edits cost what is said")


def check_audit(game, lines: pd.DataFrame, reward) -> None:
    """The lines of an audit at `reward`, which followed costs up to the game's rewards."""
    outcome, bad, optimum = lines.outcome.to_numpy(), game.malicious, game.optimum.cost
    cost, lower_bound = lines.cost.to_numpy(float), lines.lower_bound.to_numpy(float)
    require(lines.malicious.to_numpy() == bad, "the malicious class is the case's")
    require((outcome == "passed") == (~bad & ~game.flagged), "passed is what `predict` says")
    require((outcome == "blocked") == (~bad & game.flagged), "blocked is what `predict` says")
    require((outcome == "missed") == (bad & ~game.flagged), "missed is what `predict` says")
    require((outcome == "evaded") == (bad & game.flagged & (cost < reward)), "evaded is cheap")
    require((outcome != "caught") | (optimum >= reward), "a caught row has no evasion")
    require(~bad | at_most(lower_bound, optimum), "no evasion is cheaper than the lower bound")
    optimum, cost = np.minimum(optimum, game.rewards), np.minimum(cost, game.rewards)
    require(~bad | at_most(optimum, cost), "no cost is below the optimum")
    if game.case.exact:
        require(outcome != "unknown", "an exact search proves every row")
        require(~bad | at_most(cost, optimum, game.case.tolerance), "the cost is the optimum")


@contextmanager
def untouched(*things):
    """Fail if the block changes any of these models or data."""
    before = [_contents(thing) for thing in things]
    yield
    for old, thing in zip(before, things, strict=True):
        new = _contents(thing)
        if isinstance(old, pd.DataFrame):
            pd.testing.assert_frame_equal(new, old, check_exact=True)
        else:
            assert new == old, f"the caller's {type(thing).__name__} was changed"


def _contents(thing):
    if isinstance(thing, pd.DataFrame | pd.Series):
        return pd.DataFrame(thing).copy(deep=True)
    if sparse.issparse(thing):
        return joblib.hash((thing.shape, thing.data, thing.indices, thing.indptr))
    return joblib.hash(copy.deepcopy(thing))
