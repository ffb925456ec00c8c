import numpy as np
import pandas as pd
import pytest

from advgame import Adversary
from tests.contract.cases import CASES
from tests.contract.checks import check_proofs, check_sent, require, untouched

RUNS = [
    pytest.param(case, form, method, id=f"{case.name}:{form.name}:{method}")
    for case in CASES
    for form in case.forms
    for method in (case.methods if form is case.forms[0] else case.methods[:1])
]


@pytest.mark.parametrize(("case", "form", "method"), RUNS)
def test_attack(case, form, method):
    game = case.game(form)
    instances, options = form.write(game.rows), game.options()
    reward = game.reward_argument(game.rewards)
    with untouched(game.model, instances, reward, *options.values()):
        adversary = Adversary(game.model, case.edits.threat(), reward, method=method, **options)
        attack = adversary.attack(instances)

    assert type(attack.instances) is type(instances)
    if isinstance(instances, pd.Series | pd.DataFrame):
        assert attack.instances.index.equals(instances.index)
    sent = form.read(attack.instances, game.rows.columns)
    require(attack.flagged_before == game.flagged, "the verdict before is the model's")
    require(attack.flagged_after == game.flags(sent), "the verdict after is the model's")
    check_sent(game, sent, attack.evaded, attack.cost)
    check_proofs(game, attack.status, attack.cost, attack.lower_bound)
    listed = np.bincount(attack.edits.row, attack.edits.cost, len(sent))
    require(np.isclose(listed, np.where(attack.evaded, attack.cost, 0)), "the listed edits add up")
