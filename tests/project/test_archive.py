"""The project file. Those in formats/ were saved by released versions, hold synthetic data, and must open for ever."""

import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import statsmodels.formula.api as smf

from linearlab.findings import InputError
from pages.ui.project import archive
from pages.ui.project.record import FORMAT

FORMATS = Path(__file__).parent / "formats"
SAVED = (FORMATS / "1.linearlab").read_bytes()
RECORD = "linearlab-project.json"


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as made:
        for name, member in files.items():
            made.writestr(name, member)
    return content.getvalue()


def with_record(old, new):
    files = members(SAVED)
    assert old in files[RECORD]
    return zipped(files | {RECORD: files[RECORD].replace(old, new, 1)})


def test_every_format_has_a_fixture():
    assert {int(path.stem.partition("-")[0]) for path in FORMATS.iterdir()} == {*range(1, FORMAT + 1)}


def test_format_1_opens_whole(visitor):
    assert "trial.csv" in visitor.upload(SAVED, "renamed.zip").words
    record = json.loads(members(SAVED)[RECORD])["project"]
    frame = pd.read_csv(io.BytesIO(members(SAVED)[f"files/{record['sheets']['']['file']['digest']}"]))
    frame = frame[(frame.age >= 30) & (frame.dose != 999)]
    plain = smf.ols("weight ~ dose + C(arm, Treatment('b'))", frame).fit(cov_type="HC3")
    dose = visitor.model("regression").coefficients.loc["dose"]
    assert (dose["estimate"], dose["std_error"]) == pytest.approx((plain.params["dose"], plain.bse["dose"]))
    assert "**A** · Linear regression" in visitor.open("regression", **{"tabs-regression": "Compare"}).words
    dial = visitor.open("imbalance", **{"tabs-imbalance": "Threshold"}).dial
    assert (dial["threshold"], [pin["threshold"] for pin in dial["pins"]]) == (0.31, [0.2])
    policy = visitor.model("imbalance").decision.policy
    assert (policy.group, policy.folds) == ("site", 4)
    words = visitor.open("score").words
    assert "Loaded from saved.json" in words and "Scored all 20 rows" in words


def test_format_2_opens_whole(visitor):
    content = (FORMATS / "2.linearlab").read_bytes()
    visitor.upload(content, "work.linearlab")
    page = visitor.open("imbalance", **{"tabs-imbalance": "Compare"})
    assert "of 100 rows" in page.words and "the test file later.csv" in page.words
    assert [rival["name"] for rival in page.dial["rivals"]] == ["this fit", "pin A", "column weight"]
    assert page.labelled("Compare at").value == "recall"
    assert visitor.open("imbalance", **{"tabs-imbalance": "Segments"}).labelled("Segment by").value == "site"


def test_format_2_keeps_its_steps_and_its_tables(visitor):
    visitor.upload((FORMATS / "2-prepared.linearlab").read_bytes(), "work.linearlab")
    page = visitor.open("regression", **{"tabs-regression": "Export"})
    assert "Adjusted for band, Weight is" in page.words and "dose > 3" in visitor.table.preparation.where
    assert {"Data summary by arm", "Subgroups", "Adjusted means by arm"} <= {*page.labelled("Tables to include").value}


def test_work_on_an_example_carries_its_data(visitor, new_visitor):
    content = visitor.open("glm").set("Family", "Poisson").download("Save project")
    other = new_visitor()
    other.upload(content, "examples.linearlab")
    assert len(members(content)) == 2 and other.model("glm") == visitor.model("glm")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SAVED[:-30], "cut short"),
        (b"not a zip", "cut short"),
        (zipped({RECORD: members(SAVED)[RECORD]}), "cut short"),
        (zipped({RECORD: b"[" * 100_000}), "cut short"),
        (zipped({RECORD: b"[]"}), "states no format"),
        (zipped({name: data if name == RECORD else data + b"1" for name, data in members(SAVED).items()}), "altered"),
        (zipped(members(SAVED), zipfile.ZIP_BZIP2), "packed again"),
        (with_record(b'"linearlab_project": 1', b'"linearlab_project": 99'), "Upgrade Linear Lab"),
        (with_record(b'"folds": 4', b'"folds": -4'), "workbench.policy.folds"),
        (with_record(b'"visited"', b'"run"'), "damaged at run"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_explained_and_leaves_the_work(visitor, trial, content, cause):
    visitor.upload(trial)
    before = visitor.project
    assert cause in visitor.upload(content, "work.linearlab").words
    assert visitor.project == before


@pytest.mark.parametrize("limit", ["MOST_UNPACKED_BYTES", "MOST_RECORD_BYTES"])
def test_a_file_over_a_limit_is_neither_unpacked_nor_saved(monkeypatch, limit):
    project, files = archive.unpacked(SAVED)
    monkeypatch.setattr(archive, limit, 1000)
    monkeypatch.setattr(zipfile.ZipFile, "open", None)
    with pytest.raises(InputError, match="holds at most"):
        archive.unpacked(SAVED)
    with pytest.raises(InputError, match="holds at most"):
        archive.packed(project, lambda file: files[file.digest])
