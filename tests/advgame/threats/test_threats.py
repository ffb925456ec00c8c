import numpy as np
import pytest

from advgame import AddLength, AddWords, Combined, FeatureCosts, RemoveWords, Synonyms
from advgame.threats import Linear, MaxChanges, NeverTogether, Requires, read_threat
from advgame.threats.moves import Domain

DOMAINS = {
    "age": Domain(
        np.array([18, 30, 41]), closed=False, complete=True, effect="monotone", whole=True
    ),
    "rate": Domain(np.array([0.5, 100.25]), closed=False, complete=True),
    "home": Domain(np.array(["own", "rent"], object), closed=True, complete=True),
    "ssl": Domain(np.array([-1, 0, 1]), closed=True, complete=True),
}


def priced(name, spec, current):
    moves = FeatureCosts({name: spec}).column_moves(DOMAINS)[name]
    costs = moves.costs_from(np.array([current]))[0]
    return {value: cost for value, cost in zip(moves.values, costs, strict=True) if cost < np.inf}


@pytest.mark.parametrize(
    ("name", "spec", "current", "expected"),
    [
        ("home", 5, "own", {"own": 5, "rent": 5}),
        ("home", {"pairs": {"rent": {"own": 2}}}, "rent", {"own": 2}),
        ("home", {("rent", "own"): 2}, "own", {}),
        ("ssl", {"pairs": {"-1": {"1": 3}}}, -1, {1: 3}),
        ("age", {"cost": 1, "min": 20, "max": 35}, 18, {20: 1, 30: 1, 35: 1}),
        ("age", {"per_unit": 2, "step": 10}, 18, {20: 4, 30: 24, 40: 44}),
        ("age", {"per_unit": 1, "min": 39, "decrease_only": True}, 40, {39: 1, 40: 0}),
        ("age", {"per_unit": 1, "step": 10}, np.nan, {}),
        (
            "rate",
            {"per_unit": 1, "min": 100.2, "max": 100.3, "step": 0.1},
            100.1,
            {100.2: 0.1, 100.3: 0.2},
        ),
    ],
)
def test_a_columns_moves(name, spec, current, expected):
    assert priced(name, spec, current) == expected


def test_the_default_prices_unlisted_columns():
    moves = FeatureCosts({"age": {"immutable": True}, "ssl": 3}, default=1).column_moves(DOMAINS)
    assert {name: found.cost for name, found in moves.items()} == {"rate": 1, "home": 1, "ssl": 3}


@pytest.mark.parametrize(
    ("costs", "cause"),
    [
        ({"age": -1}, "negative"),
        ({"age": np.nan}, "must be a number"),
        ({"age": "5"}, "must be a number"),
        ({"agee": 1}, "did you mean 'age'"),
        ({"age": {"perunit": 1}}, "did you mean 'per_unit'"),
        ({"age": {"min": 1}}, "exactly one"),
        ({"age": {"cost": 1, "min": 3, "max": 2}}, "above max"),
        ({"age": {"per_unit": 1, "blank": True}}, "give it a number"),
        ({"home": {"per_unit": 1}}, "numeric column"),
        ({"home": {("rent", "owned"): 1}}, "did you mean 'own'"),
    ],
)
def test_a_bad_price_list_names_its_cause(costs, cause):
    with pytest.raises(ValueError, match=cause):
        FeatureCosts(costs).column_moves(DOMAINS)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: AddWords(cost=0), "positive"),
        (lambda: AddLength(-0.1), "negative"),
        (lambda: RemoveWords(protected="free"), "list of words"),
        (lambda: Synonyms({"cheap": "low"}), "list of words"),
        (lambda: Synonyms.from_wordnet("nowhere"), "wordnet-base"),
    ],
)
def test_a_bad_text_threat_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_wordnet_gives_single_words_that_share_a_sense(tmp_path):
    (tmp_path / "data.adj").write_text(
        "  1 A licence line\n"
        "00000001 00 a 04 Cheap 0 thrifty(p) 0 low_cost 0 a 0 000 | costing little\n"
        "00000002 00 s 02 cheap 0 tacky 1 000 | tasteless\n"
    )
    table = Synonyms.from_wordnet(tmp_path).table
    assert table == {"cheap": ["tacky", "thrifty"], "thrifty": ["cheap"], "tacky": ["cheap"]}


def read(tmp_path, text):
    (tmp_path / "threat.toml").write_text(text, "utf-8-sig")
    return read_threat(tmp_path / "threat.toml")


def test_a_file_for_a_table(tmp_path):
    threat, reward = read(
        tmp_path,
        """reward = "amount"
        [columns]
        home = 5
        [rules]
        max_changes = 2
        never_together = [["age", "home"]]
        requires = [["age", "ssl"]]
        linear = [{coefficients = {age = 1}, at_most = 60}]""",
    )
    rules = [
        MaxChanges(2),
        NeverTogether("age", "home"),
        Requires("age", "ssl"),
        Linear({"age": 1}, 60),
    ]
    assert threat == FeatureCosts({"home": 5}, reward="amount", rules=rules)
    assert reward == "amount"
    assert FeatureCosts.from_toml(tmp_path / "threat.toml") == threat


def test_a_file_for_text(tmp_path):
    text = 'protected = ["pills"]\n[add_words]\ncost = 2\n[synonyms.table]\ncheap = ["low"]'
    threats = [AddWords(2, protected=["pills"]), Synonyms({"cheap": ["low"]}, protected=["pills"])]
    assert read(tmp_path, text) == (Combined(threats), None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[colums]\nage = 1", "did you mean 'columns'"),
        ("[add_words]\ncosts = 1", "did you mean 'cost'"),
        ("[columns]\nage = 1\n[add_words]", "a threat to a table"),
        ("[columns]\n[rules]\nrequires = ['a', 'b']", "list of lists"),
        ("[rules]\nmax_change = 1", "rules: unknown key 'max_change'; did you mean 'max_changes'"),
        ("[rules]\nlinear = [{at_most = 1}]", "rules.linear.0: it lacks 'coefficients'"),
        ("[rules]\nrequires = [['a']]", "rules.requires.0: .*at least 2"),
        ("add_words = 1", "add_words: expected a table, not 1"),
        ("[synonyms]", "table or"),
        ("reward = 3", "names no threat"),
        ("age: 1", "threat.toml.*line 1"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, text)
