import json
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import linearlab as ll
from linearlab.cli import flags, main
from linearlab.model.decision import Policy
from linearlab.preparation import Preparation

DATA = Path(__file__).parents[2] / "data"
PENGUINS, ALERTS = DATA / "penguins.csv", DATA / "network_alerts.csv"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)


def strict(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout, parse_constant=pytest.fail)


def test_every_option_has_a_flag():
    assert (flags.MODEL | flags.ROLES | flags.SOLVER).keys() == ll.Spec.model_fields.keys() - {"formula"}
    assert flags.THRESHOLD.keys() == Policy.model_fields.keys()
    assert (flags.LAYOUT | flags.CHOICES).keys() == Preparation.model_fields.keys() - {
        "styles",
        "found_encoding",
        "sources",
    }


def test_help_loads_nothing_heavy():
    code = """
import sys
from linearlab.cli import main
for words in [], ["fit"], ["score"]:
    main([*words, "--help"], standalone_mode=False)
print({"numpy", "pandas", "pydantic", "streamlit"} & set(sys.modules))
"""
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "negative_binomial" in output and output.endswith("set()\n")


def test_flags_give_the_fit_that_the_options_give(run):
    words = "--model Gamma --link log --cov hc1 --confidence 0.9 --reference sex=male --type year=label"
    words += " --filter bill_length_mm=36.. --filter species=Adelie,Gentoo --missing-codes body_mass_g=3750,3800"
    formula = "body_mass_g ~ sex + island + year"
    printed = strict(run("fit", PENGUINS, formula, *words.split(), "--pool", "island=Dream,Torgersen", "--json"))
    table = ll.read_table(
        PENGUINS,
        types={"year": "label"},
        filters={"bill_length_mm": {"low": 36}, "species": {"labels": ["Adelie", "Gentoo"]}},
        missing_codes={"body_mass_g": [3750, 3800]},
        pooled={"island": ["Dream", "Torgersen"]},
    )
    fit = ll.fit(table, formula, model="gamma", cov="HC1", confidence=0.9, reference={"sex": "male"})
    pd.testing.assert_frame_equal(pd.DataFrame(printed["coefficients"]).set_index("term"), fit.coefficients)
    assert printed["statistics"] == pytest.approx(fit.statistics)
    assert {"filtered", "rows_dropped"} <= {finding["code"] for finding in printed["findings"]}


def test_json_is_strict_when_estimates_are_infinite_or_missing(run):
    Path("d.csv").write_text("y,g,twin\n0,a,1\n0,a,1\n2,b,0\n3,b,0\n")
    printed = strict(run("fit", "d.csv", "y ~ g + twin", "--model", "poisson", "--json"))
    assert [row["estimate"] for row in printed["coefficients"]] == ["-Infinity", "Infinity", None]


def test_a_threshold_is_chosen_saved_exported_and_applied(run):
    formula, outputs = "intrusion ~ failed_logins + log(megabytes_out) + reputation", "--save m.json --script s.py"
    words = f"--model logistic --rule recall --target 0.6 --certainty 0.9 --time time {outputs} --tables t.xlsx --json"
    decision = strict(run("fit", ALERTS, formula, *words.split()))["decision"]
    assert "90% confidence" in decision["guarantee"] and Path("t.xlsx").stat().st_size
    assert runpy.run_path("s.py")["fit"].model.decision.threshold == decision["threshold"]

    summary = strict(run("score", "m.json", ALERTS, "-o", "scored.csv", "--json"))
    scored = pd.read_csv("scored.csv")
    assert scored["flag"].equals(scored["probability"] >= decision["threshold"])
    assert summary["metrics"]["recall"] == pytest.approx(scored["flag"][scored["intrusion"] == "yes"].mean())


def test_the_summary_names_drift_and_unscored_rows(run):
    run("fit", PENGUINS, "body_mass_g ~ flipper_length_mm + island", "--save", "m.json")
    frame = pd.read_csv(PENGUINS).replace("Torgersen", "Cormorant")
    frame.to_csv("new.csv", sep="\t", index=False)
    words = run("score", "m.json", "new.csv", "-o", "out.csv", "--separator", "tab").stdout
    assert "Scored 286 of 333 rows" in words and "47 rows: 'island' is 'Cormorant'" in words
    assert "'island' has drifted" in words and "Mean absolute error" in words

    frame.assign(island="Cormorant").to_csv("new.csv", index=False)
    assert run("score", "m.json", "new.csv", "-o", "out.csv").exit_code == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fit", "absent.csv", "y ~ x"], "absent.csv"),
        (["fit", PENGUINS, "body_mass_g ~ speceis"], "Did you mean 'species'"),
        (["fit", PENGUINS, "year ~ sex", "--model", "logit"], "logistic"),
        (["fit", PENGUINS, "year ~ sex", "--reference", "sex"], "COLUMN=LEVEL"),
        (["fit", PENGUINS, "year ~ sex", "--start", "a"], "commas"),
        (["fit", PENGUINS, "year ~ sex", "--filter", "year=a..b"], "filters"),
        (["fit", PENGUINS, "year ~ sex", "--confidence", "95"], "confidence"),
        (["fit", PENGUINS, "year ~ sex", "--rule", "f_beta"], "class"),
        (["fit", PENGUINS, "sex ~ year", "--model", "logistic", "--target", "0.9"], "--rule"),
        (["fit", PENGUINS, "year ~ sex", "--save", "absent/m.json"], "folder"),
        (["fit", PENGUINS, "year ~ sex", "--save", "a", "--script", "a"], "twice"),
        (["fit", PENGUINS, "year ~ sex", "--save", "m.json", "--tables", "t.pdf"], ".xlsx"),
        (["score", PENGUINS, PENGUINS, "-o", "out.csv"], "not a Linear Lab model"),
    ],
)
def test_a_bad_request_gets_a_message_and_writes_nothing(run, words, message):
    result = run(*words)
    assert result.exit_code != 0 and message in result.stderr
    assert not result.stdout and not list(Path().iterdir())


def test_the_installed_command_survives_an_ascii_locale(tmp_path):
    (tmp_path / "d.csv").write_text("y,g\n5,é\n4,é\n1,是\x1b[2J\n2,是\x1b[2J\n", encoding="utf-8")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [Path(sys.executable).with_name("linearlab"), "fit", "d.csv", "y ~ g", "--save", "m.json"]
    output = subprocess.run(command, cwd=tmp_path, env=os.environ | locale, capture_output=True, check=True).stdout
    assert output.isascii() and b"-3.00" in output and b"\x1b" not in output
    assert "是" in ll.load_model(tmp_path / "m.json").coefficients.index[1]


def test_a_folder_is_fitted_exported_and_scored_on_a_cluster(run):
    clusters = pytest.importorskip("linearlab.distributed.clusters")
    frame = pd.read_csv(DATA / "election.csv")
    Path("parts").mkdir()
    frame[:500].to_csv("parts/a.csv", index=False)
    frame[500:].to_csv("parts/b.csv", index=False)
    expected = ll.fit(frame, "vote ~ age + party", model="logistic")
    with clusters.local_cluster(n_workers=1, processes=False, protocol="tcp") as cluster:
        where = ["--scheduler", cluster.scheduler_address, "--json"]
        outputs = ["--save=m.json", "--report=r.html", "--script=s.py", "--tables=t.xlsx", "--tables=t.tex"]
        printed = strict(run("fit", "parts", expected.spec.formula, "--model", "logistic", *outputs, *where))
        summary = strict(run("score", "m.json", "parts/*.csv", "-o", "scored.csv", *where))
    assert [row["estimate"] for row in printed["coefficients"]] == pytest.approx(
        list(expected.coefficients["estimate"])
    )
    assert "party[Republican]" in Path("r.html").read_text(encoding="utf-8")
    assert runpy.run_path("s.py")["spec"] == expected.spec
    assert summary["rows"] == summary["labelled"] == len(frame)
    assert list(pd.read_csv("scored.csv")["probability"]) == pytest.approx(list(expected.predict(frame)["probability"]))


def test_scores_go_to_standard_output_and_never_over_the_model(run):
    run("fit", PENGUINS, "body_mass_g ~ species", "--save", "m.txt")
    result = run("score", "m.txt", PENGUINS, "-o", "-")
    assert len(result.stdout.splitlines()) == 334 and "Scored all 333" in result.stderr and not Path("-").exists()
    assert "overwritten" in run("score", "m.txt", PENGUINS, "-o", "m.txt").stderr


def test_being_terminated_leaves_no_draft(run, monkeypatch):
    run("fit", PENGUINS, "body_mass_g ~ species", "--save", "m.json")
    monkeypatch.setattr("linearlab.scoring.streaming.csv_rows", lambda rows: signal.raise_signal(signal.SIGTERM))
    assert run("score", "m.json", PENGUINS, "-o", "out.csv").exit_code == 143
    assert [path.name for path in Path().iterdir()] == ["m.json"]
