import tarfile

import pytest

from advgame import AddLength, AddWords, Synonyms
from advgame.adversary.problem_files import parse_knapsack
from benchmarks.camouflage.agreement import agreement
from solvers import Status, solve_camouflage


def test_pisingers_instances_give_the_published_optima(data):
    with tarfile.open(data / "pisinger.tar.gz") as archive:
        texts = {m.name: archive.extractfile(m).read().decode() for m in archive if m.isfile()}
    optima = {name: float(text) for name, text in texts.items() if "-optimum/" in name}
    assert len(optima) == 31
    for name, optimum in optima.items():
        problem = parse_knapsack(texts[name.replace("-optimum/", "/")])
        solution = solve_camouflage(problem)
        assert solution.status == Status.OPTIMAL
        assert problem.accepts(solution.chosen)
        assert round(problem.cost.sum() - solution.cost, 4) == optimum, name


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize(
    ("threat", "event_model"),
    [(AddWords, "bernoulli"), (AddLength, "bernoulli"), (Synonyms.from_wordnet, "multinomial")],
)
def test_dp_and_highs_send_the_same_lingspam_mail(threat, event_model):
    try:
        threat = threat()
    except (OSError, ValueError):
        pytest.skip("WordNet is not installed")
    counts = agreement(threat, event_model, messages=8)
    assert counts["edited"] > 0
    assert counts["same cost"] == counts["same text"] == 8
