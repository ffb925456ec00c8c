from pathlib import Path

import pytest
import sklearn

from advgame import HardenedClassifier, load_model
from advgame.synthetic import synthetic_claims, synthetic_mail

FOLDER = Path(__file__).with_name("released")
VERDICTS = [line.split() for line in (FOLDER / "verdicts.txt").read_text().splitlines()]


@pytest.mark.parametrize(("name", "flags", "total"), VERDICTS, ids=[v[0] for v in VERDICTS])
def test_a_file_of_the_first_release_gives_the_same_verdicts(name, flags, total):
    if not name.endswith("json") and tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 10):
        pytest.skip("scikit-learn does not read the objects of its later versions")
    X, _ = (synthetic_mail if name.startswith("text") else synthetic_claims)(160)
    loaded = load_model(FOLDER / name, trust=name.endswith(("joblib", "pickle")))
    flagged, score = loaded.judge(X[100:])
    assert "".join(map(str, flagged * 1)) == flags
    assert (loaded.predict(X[100:]) == loaded.pos_label).tolist() == flagged.tolist()
    if "aware" not in name:  # An aware score is only a bound, as tight as the verdict needs.
        assert score.sum() == pytest.approx(float(total))
    if isinstance(loaded.estimator, HardenedClassifier):
        assert loaded.estimator.threat_ == loaded.estimator.threat
