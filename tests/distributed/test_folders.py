"""A folder of files gives the fit that the same rows give in one file, or says why it cannot."""

import gzip
from functools import partial

import numpy as np
import pandas as pd
import pytest

import linearlab as ll
from linearlab import distributed
from linearlab.distributed import pieces
from linearlab.scoring import score_file

LEVELS = [3.25, 1.5, 4.75, 1.25, 5.5, 9.25, 2.75, 6.5, 5.25, 3.5, 8.75, 9.5]


def fit_files(source, formula="y ~ x", **read_options):
    return distributed.fit_partitioned(source, ll.Spec.of(formula), **read_options)


@pytest.fixture
def write(tmp_path):
    """One file of y and x for each list of cells, in the folder that is returned, and whole.csv beside it."""

    def files(*parts):
        (folder := tmp_path / "parts").mkdir()
        numbers, bodies = iter(range(1, 1000)), []
        for name, cells in zip("abcdef", parts, strict=False):
            bodies.append("".join(f'{next(numbers) ** 2 % 17},"{cell}"\n' for cell in cells))
            (folder / f"{name}.csv").write_text("y,x\n" + bodies[-1])
        (tmp_path / "whole.csv").write_text("y,x\n" + "".join(bodies))
        return folder

    return files


@pytest.mark.parametrize(
    "parts",
    [
        pytest.param([["1.234", "2.500", "7.125"], ["1,5", "2,25", "1.000,75"]], id="thousands mark proved later"),
        pytest.param([["1,234", "2,500", "7,125"], ["1.5", "2.25", "1,000.75"]], id="decimal point proved later"),
        pytest.param([["01/02/2024", "03/04/2024"], ["25/02/2024", "05/06/2024"]], id="date order proved later"),
        pytest.param([["north", "South", "South"], ["North ", "North", "SOUTH"]], id="spellings"),
        pytest.param([["no", "no", "NA", "no"], ["Y", "N", "Y"], ["yes"]], id="yes and no"),
        pytest.param([["NA", "NA"], ["EU", "EU", "NA", "Asia", "Asia"]], id="NA as a label"),
        pytest.param([["", ""], [], ["1", "2"], ["2.5", "n/a", "4"]], id="empty at first"),
        pytest.param([["", ""], ["a", "b", "a", "b"]], id="no labels at first"),
        pytest.param([["$5", "$7.25"], ["3", "4.5"]], id="currency"),
    ],
)
def test_files_read_as_one(write, assert_same_fit, parts):
    folder = write(*parts)
    found, expected = ll.fit(folder, "y ~ x"), ll.fit(folder.parent / "whole.csv", "y ~ x")
    assert_same_fit(found, expected)
    assert found.model.preparation.styles["x"] == expected.model.preparation.styles["x"]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([["1", "2", "3"], ["low", "high", "low"]], "numbers in 'a.csv' but labels in 'b.csv'"),
        ([["1.5 kg", "2.5 kg"], ["3.5 lb", "4.5 lb"]], "in kg in 'a.csv' but in lb in 'b.csv'"),
        ([["12%", "15%"], ["14", "17"]], "in % in 'a.csv' but bare in 'b.csv'"),
        ([["01/02/2024", "03/04/2024"], ["05/06/2024"]], "In 'a.csv': 'x' is ambiguous"),
        ([["25/02/2024"], ["02/25/2024"], ["03/04/2024"]], "In 'c.csv': 'x' is ambiguous"),
    ],
)
def test_files_that_disagree_are_refused(write, parts, message):
    with pytest.raises(ll.InputError, match=message):
        ll.fit(write(*parts), "y ~ x")


def test_a_convention_is_not_borrowed_against_what_another_file_proves(tmp_path):
    (tmp_path / "a.csv").write_text("y,x,other\n1,01/02/2024,25/01/2024\n2,03/04/2024,26/01/2024\n")
    (tmp_path / "b.csv").write_text("y,x,other\n4,01/22/2024,25/01/2024\n3,03/24/2024,26/01/2024\n")
    with pytest.raises(ll.InputError, match=r"convention 'dmy' in 'a\.csv' but 'mdy' in 'b\.csv'"):
        ll.fit(tmp_path, "y ~ x")


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_the_options_of_read_table(claims, tmp_path, assert_same_fit, ending):
    options = {
        "types": {"tries": "label"},
        "missing_codes": {"broker": [7]},
        "filters": {"region": {"labels": ["b", "c", "Other (pooled)"]}, "x": {"low": -1}},
        "pooled": {"region": ["a", "d"]},
    }
    (folder := tmp_path / "parts").mkdir()
    for path, rows in {tmp_path / "whole": claims, folder / "a": claims[:300], folder / "b": claims[300:]}.items():
        getattr(rows, f"to_{ending}")(f"{path}.{ending}", index=False)
    formula = "level ~ tries + broker + region"
    expected = ll.fit(ll.read_table(tmp_path / f"whole.{ending}", **options), formula)
    found = fit_files(folder, formula, **options)
    assert_same_fit(found, expected)
    assert found.model.preparation.options == expected.model.preparation.options


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_large_file_is_cut_between_rows(claims, tmp_path, monkeypatch, assert_same_fit, encoding):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 6_000)
    frame = claims[["level", "x"]][:400].assign(town=["Köln", "Zürich"] * 200, note='two\nlines, "quoted"')
    total = f"Total;{frame.x.sum():.4f};;".replace(".", ",")
    text = f"Claims in 2024\n\n{frame.to_csv(sep=';', decimal=',', index=False)}{total}\n"
    (path := tmp_path / "claims.csv").write_text(text, encoding, newline="\r\n")
    count = len(pieces.pieces_of(path, path, ll.read_table(path).preparation, 6_000))
    assert count == 1 if encoding == "utf-16" else count > 3
    assert_same_fit(ll.fit(tmp_path, "level ~ x + town"), ll.fit(frame, "level ~ x + town"))


def test_a_ragged_row_is_traced_to_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2_500)
    lines = ["y,x", *(f"{n % 7},{n}.5" for n in range(600))]
    lines[500 - 1] += ",9"
    (tmp_path / "a.csv").write_text("\n".join(lines))
    with pytest.raises(ll.InputError, match=r"In 'a.csv', counting line \d+ as line 2: Line \d+ has 3") as caught:
        ll.fit(tmp_path, "y ~ x")
    start, first, line = map(int, pd.Series(str(caught.value)).str.findall(r"ine (\d+)")[0])
    assert start + line - first == 500


def test_parquet_as_dask_and_spark_write_it(claims, cut, tmp_path, monkeypatch, assert_same_fit):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 150)
    frame = claims[["level", "x", "plan", "region"]].astype({"x": "float32"})
    cut(frame).to_parquet(tmp_path, partition_on="plan", row_group_size=100)
    (tmp_path / "_SUCCESS").touch()
    found = ll.fit(tmp_path, "level ~ .")
    assert_same_fit(found, ll.fit(frame[["level", "x", "region", "plan"]], "level ~ ."))
    assert not found.findings
    distributed.score_files(tmp_path, output := tmp_path.with_suffix(".csv"), partial(score_file, found.model))
    scored = pd.read_csv(output)
    assert len(scored) == len(frame) and list(scored.prediction) == pytest.approx(
        list(found.predict(scored).prediction), abs=1e-6
    )


def test_patterns_compression_and_files_left_out(write, assert_same_fit):
    folder = write(LEVELS[:6], LEVELS[6:])
    (folder / "b.csv.gz").write_bytes(gzip.compress((folder / "b.csv").read_bytes()))
    (folder / "b.csv").unlink()
    (folder / "notes.txt").write_text("Exported in May")
    expected, found = ll.fit(folder.parent / "whole.csv", "y ~ x"), ll.fit(folder, "y ~ x")
    assert_same_fit(found, expected)
    assert "'notes.txt'" in next(f.message for f in found.findings if f.code == "files_skipped")
    assert_same_fit(ll.fit(f"{folder}/*.csv*", "y ~ x"), expected)


def test_a_warning_names_its_file(write):
    fit = ll.fit(write(LEVELS, [*np.add(LEVELS, 0.1), "see note", *np.add(LEVELS, 0.2)]), "y ~ x")
    assert fit.findings[0].code == "unread_cells" and fit.findings[0].message.startswith("In 'b.csv': 'x'")


def test_bad_folders(claims, tmp_path):
    def refused(message, source=tmp_path):
        with pytest.raises(ll.InputError, match=message):
            ll.fit(source, "level ~ x")

    refused("no Parquet or CSV files")
    refused("no Parquet or CSV files", tmp_path / "*.csv")
    claims.to_parquet(tmp_path / "a.parquet")
    claims.drop(columns="x").to_parquet(tmp_path / "b.parquet")
    refused("In 'b.parquet': There is no column 'x'")
    claims.astype({"x": str}).to_parquet(tmp_path / "b.parquet")
    refused("In 'b.parquet': 'x' holds labels here but numbers elsewhere")
    (tmp_path / "b.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:5000])
    refused("In 'b.parquet': The file is damaged")
    claims.to_csv(tmp_path / "a.csv")
    refused("Parquet files among others")
