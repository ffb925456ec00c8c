import numpy as np
import pandas as pd
import pytest

from advgame import AddLength, Adversary
from advgame.core.table_encoding import describe_columns, table_encoder
from advgame.models.recipes import choose_scenario, default_model
from advgame.synthetic import SYNONYMS, synthetic_claims, synthetic_mail

TEXTS, SPAM = synthetic_mail()
CLAIMS, FRAUD = synthetic_claims()


@pytest.mark.parametrize(
    ("threat", "event_model"),
    [("add-words", "bernoulli"), ("add-length", "bernoulli"), ("synonyms", "multinomial")],
)
def test_on_synthetic_mail_naive_bayes_is_imperfect_and_each_threat_bites(
    tmp_path, threat, event_model
):
    table = tmp_path / "synonyms.csv"
    table.write_text("".join(";".join([word, *rest]) + "\r\n" for word, rest in SYNONYMS.items()))
    scenario = choose_scenario(TEXTS, threat, synonyms=table if threat == "synonyms" else None)
    model = default_model(TEXTS, scenario).fit(TEXTS[:700], SPAM[:700])
    assert model[-1].event_model == event_model
    assert 0.9 < model.score(TEXTS[700:], SPAM[700:]) < 0.99
    attack = Adversary(model, scenario.threat).attack(np.array(TEXTS)[700:][SPAM[700:]].tolist())
    assert attack.evaded.mean() > 0.5
    assert len(set(attack.cost[attack.evaded])) > 5


def test_synthetic_data_follows_its_seed():
    assert synthetic_mail(9)[0] == synthetic_mail(9)[0] != synthetic_mail(9, random_state=1)[0]
    assert synthetic_claims(9)[0].equals(synthetic_claims(9)[0])


def test_the_reward_comes_from_the_option_then_the_file_then_the_default(tmp_path):
    path = tmp_path / "threat.toml"
    path.write_text("reward = 7\n[add_length]\n")
    scenario = choose_scenario(TEXTS, str(path))
    assert (scenario.threat, scenario.reward) == (AddLength(), 7)
    assert choose_scenario(TEXTS, str(path), "2.5").reward == 2.5
    assert choose_scenario(TEXTS, default=scenario) == scenario
    assert choose_scenario(TEXTS).reward == 20
    assert choose_scenario(CLAIMS).reward == 3
    assert choose_scenario(CLAIMS, reward="Amount").reward == "amount"


@pytest.mark.parametrize(
    ("instances", "threat", "reward", "message"),
    [
        (TEXTS, "add-word", None, "did you mean 'add-words'"),
        (TEXTS, "any-column", None, "the data is text"),
        (CLAIMS, "add-words", None, "the data is a table"),
        (TEXTS, None, "amount", "must be a number"),
        (TEXTS, None, "-1", "negative"),
        (CLAIMS, None, "amont", "did you mean 'amount'"),
    ],
)
def test_a_scenario_that_does_not_fit_is_refused(instances, threat, reward, message):
    with pytest.raises(ValueError, match=message):
        default_model(instances, choose_scenario(instances, threat, reward))


def test_bins_tell_rare_values_from_the_usual_and_take_anything_later():
    rare = np.append(np.zeros(90), np.arange(1, 11))
    frame = pd.DataFrame({"rare": rare, "flag": (rare > 0) * 1, "same": 7, "kind": "a"})
    encoder = table_encoder(describe_columns(frame), one_hot=False)
    new = {"rare": [0, 1, 1e9, np.nan], "flag": [0, 1, 5, -5], "same": 7, "kind": [*"aab", None]}
    codes = encoder.transform(pd.DataFrame(new))
    assert codes.T.tolist() == [[0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0], [0, 0, 1, 1]]


def test_a_table_with_gaps_in_nullable_columns_is_attacked():
    claims, fraud = synthetic_claims(100)
    claims["verified"] = (claims.witness == "yes").astype("boolean").mask(claims.index % 7 == 0)
    claims["prior_claims"] = claims.prior_claims.astype("Int64").mask(claims.index % 6 == 0)
    scenario = choose_scenario(claims)
    model = default_model(claims, scenario).fit(claims, fraud)
    attack = Adversary(model, scenario.threat, 3).attack(claims)
    assert attack.evaded.any()
    assert not model.predict(attack.instances)[attack.evaded].any()
    assert attack.instances[~attack.evaded].equals(claims[~attack.evaded])
