"""The command line and a dying worker, on a cluster of processes that listens on loopback."""

import json
import os
import subprocess
import sys

import dask.dataframe as dd
import pandas as pd
import psutil
import pytest
from click.testing import CliRunner
from distributed import Client

import linearlab as ll
from linearlab import distributed
from linearlab.cli import main
from linearlab.distributed import clusters
from linearlab.distributed.tasks import has_cluster

FORMULA = "fraud ~ x + z + region"


@pytest.fixture(scope="module")
def cluster():
    with clusters.local_cluster(n_workers=2) as started:
        yield started


@pytest.fixture
def run(cluster):
    def command(*arguments, code=0):
        result = CliRunner().invoke(main, [*map(str, arguments), "--scheduler", cluster.scheduler_address])
        assert result.exit_code == code, result.output or result.exception
        return result

    return command


@pytest.fixture(params=["csv", "parquet"])
def folder(request, claims, tmp_path):
    (tmp_path / "claims").mkdir()
    for name, rows in {"a": claims[:500], "b": claims[:0], "c": claims[500:]}.items():
        getattr(rows, f"to_{request.param}")(tmp_path / "claims" / f"{name}.{request.param}", index=False)
    return tmp_path / "claims"


def test_a_local_cluster_listens_on_loopback_only(cluster):
    processes = [psutil.Process(), *(psutil.Process(nanny.pid) for nanny in cluster.workers.values())]
    listening = [c.laddr.ip for process in processes for c in process.net_connections() if c.status == "LISTEN"]
    assert set(listening) == {"127.0.0.1"}


def test_fit_and_score_a_folder(run, folder, claims, tmp_path):
    model, report = tmp_path / "model.json", tmp_path / "report.html"
    result = run("fit", folder, FORMULA, "--model", "logistic", "--json", "--save", model, "--report", report)
    expected = ll.fit(claims, FORMULA, model="logistic")
    found = pd.DataFrame(json.loads(result.stdout)["coefficients"]).set_index("term")
    pd.testing.assert_frame_equal(found, expected.coefficients, rtol=1e-6)
    assert "Pass 2 over the data" in result.stderr and "region" in report.read_text()
    assert ll.load_model(model).decision.curve

    result = run("score", model, f"{folder}/*", "--output", tmp_path / "scored.csv", "--json")
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert json.loads(result.stdout)["scored"] == len(claims)
    assert scored["x"].to_numpy() == pytest.approx(claims["x"].to_numpy())
    assert scored["probability"].to_numpy() == pytest.approx(expected.predict(claims)["probability"].to_numpy())

    run("score", model, folder, "--output", tmp_path / "scored")
    assert [len(ll.read_table(path).frame) for path in sorted((tmp_path / "scored").iterdir())] == [500, 700]


def test_scoring_loses_nothing_when_it_fails(run, claims, tmp_path):
    (folder := tmp_path / "claims").mkdir()
    claims.to_csv(folder / "a.csv", index=False)
    claims.drop(columns="x").to_csv(folder / "b.csv", index=False)
    ll.fit(claims, "level ~ x").save(model := tmp_path / "model.json")
    (output := tmp_path / "scored.csv").write_text("earlier")
    assert "In 'b.csv': The model needs the column 'x'" in run("score", model, folder, "-o", output, code=1).stderr
    claims.drop(columns="z").to_csv(folder / "b.csv", index=False)
    assert "differ in their columns" in run("score", model, folder, "-o", output, code=1).stderr
    assert "among the files to score" in run("score", model, folder, "-o", folder / "new.csv", code=1).stderr
    assert "holds other files" in run("score", model, folder, "-o", tmp_path, code=1).stderr
    assert output.read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"claims", "model.json", "scored.csv"}


def test_a_killed_worker_changes_nothing(cluster, claims, tmp_path):
    def read(start, reads):
        with reads.open("a") as tally:
            tally.write(".")
        if reads.name == "fatal" and reads.stat().st_size >= 15 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").write_text(str(os.getpid()))
            psutil.Process().kill()
        return claims[start : start + 200]

    def fit(reads):
        frame = dd.from_map(read, range(0, 1200, 200), args=[tmp_path / reads], meta=claims[:0])
        return ll.fit(frame, FORMULA, model="logistic", cluster="broker")

    with Client(cluster):
        calm, disturbed = fit("calm"), fit("fatal")
    assert not psutil.pid_exists(int((tmp_path / "killed").read_text()))
    assert disturbed.model.to_json() == calm.model.to_json()


def test_an_address_that_is_no_scheduler():
    with pytest.raises(ll.InputError, match="No Dask scheduler answers"), distributed.cluster("nonsense://"):
        pass
    assert not has_cluster()


def test_without_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = CliRunner().invoke(main, ["fit", str(tmp_path), "y ~ x"])
    assert result.exit_code == 1 and "pip install '.[dask]'" in " ".join(result.stderr.split())


def test_a_fit_in_memory_does_not_import_dask():
    script = "import sys, linearlab as ll; ll.fit(b'y,x\\n1,2\\n2,3\\n4,4', 'y ~ x'); sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
