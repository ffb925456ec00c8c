"""With no defence, `compare_defences` fits the case's own model, so the brute force applies."""

from numbers import Real

from advgame import compare_defences
from tests.contract.cases import each_case
from tests.contract.checks import untouched


def is_comparable(case):
    """The comparison clones an estimator, and takes no names for a matrix or list of rewards."""
    return (
        hasattr(case.model(), "get_params")
        and case.forms[0].name not in ("dense", "sparse")
        and not isinstance(case.reward, tuple)
    )


@each_case(is_comparable)
def test_comparison(case):
    game = case.game()
    if isinstance(case.reward, Real):
        reward = case.reward / 2
        budgets = {"informed": reward, "double reward": case.reward}
    else:
        reward, budgets = case.reward, {"informed": game.rewards}
    training = game.form.write(game.training), game.training_labels.copy()
    arguments = case.model(), *training, game.form.write(game.rows), game.labels.copy()
    with untouched(*arguments):
        table = compare_defences(
            *arguments, case.edits.threat(), reward, defences=["none"], **game.options()
        ).set_index("attacker")

    unedited = (game.malicious & ~game.flagged).sum()
    assert (table.blocked == (~game.malicious & game.flagged).sum()).all()
    assert table.missed["none"] == unedited
    for attacker, budget in budgets.items():
        most = (game.malicious & (game.optimum.cost < budget)).sum()
        assert unedited <= table.missed[attacker] <= most
        assert table.missed[attacker] == most or not table.exact[attacker]
        assert table.exact[attacker] or not case.exact
