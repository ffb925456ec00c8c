import joblib
import pandas as pd
import pytest

from advgame import AddLength, FeatureCosts
from advgame.adversary import adversary
from advgame.auditing import audit, locks, run
from tests.advgame.auditing.cases import PRICES, mail, table


def audits(n_jobs=None):
    options = {"locks": 1, "n_jobs": n_jobs}
    return [
        audit(*mail(), AddLength(), 0.6, **options),
        audit(*table(), FeatureCosts(PRICES), 0.8, pos_label="fraud", **options),
    ]


def written(reports):
    return [(report.to_json(), report.to_frame().to_csv()) for report in reports]


@pytest.fixture
def serial(monkeypatch):
    monkeypatch.setattr(adversary, "CHUNK_ROWS", 12)
    monkeypatch.setattr(run, "CHUNK_ROWS", 12)
    monkeypatch.setattr(locks, "_FEWEST_PARALLEL_ROWS", 1)
    return written(audits())


def test_chunks_change_nothing(monkeypatch):
    whole = audits()
    monkeypatch.setattr(adversary, "CHUNK_ROWS", 25)
    for one, other in zip(whole, audits(), strict=True):
        pd.testing.assert_frame_equal(one.results, other.results, rtol=1e-12)
        pd.testing.assert_frame_equal(one.fixes, other.fixes, rtol=1e-12)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_jobs_change_nothing(backend, serial):
    with joblib.parallel_config(backend):
        assert written(audits(n_jobs=2)) == serial


def test_a_bad_argument_is_reported_while_workers_start(monkeypatch):
    monkeypatch.setattr(run, "CHUNK_ROWS", 12)
    with joblib.parallel_config("threading"), pytest.raises(ValueError, match="the reward"):
        audit(*mail(), AddLength(), -1, n_jobs=2)


def test_audit_on_a_dask_cluster(serial):
    dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
    # Even without a dashboard the scheduler opens an HTTP port: keep it local and empty.
    with (
        dask.config.set({"distributed.scheduler.http.routes": []}),
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            host="127.0.0.1",
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config("dask"),
    ):
        assert written(audits(n_jobs=-1)) == serial
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) >= 6
