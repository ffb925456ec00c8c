import sklearn

from advgame.selection import measurement


def test_workers_keep_scikit_learns_configuration():
    with sklearn.config_context(working_memory=7):
        jobs = [measurement.delayed(sklearn.get_config)()]
        [config] = measurement.Parallel(2, return_as="generator", backend="threading")(jobs)
    assert config["working_memory"] == 7
