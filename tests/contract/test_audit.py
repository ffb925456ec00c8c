from numbers import Real

from advgame import audit
from tests.contract.cases import each_case
from tests.contract.checks import check_audit, untouched


@each_case()
def test_audit(case):
    game = case.game()
    reward, limit, options = game.reward_argument(game.rewards), game.rewards, game.options()
    if isinstance(reward, Real):
        # An audit follows costs past the reward, so the brute force must see farther than it.
        options["max_budget"], reward, limit = reward, 0.75 * reward, 0.75 * reward
    instances, labels = game.form.write(game.rows), game.labels.copy()
    with untouched(game.model, instances, labels, reward, *options.values()):
        report = audit(
            game.model, instances, labels, case.edits.threat(), reward, locks=0, **options
        )
    check_audit(game, report.to_frame(), limit)
