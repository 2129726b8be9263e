import ast
import csv
import io
import json
import runpy
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest

import linearlab as ll
from linearlab import export
from linearlab.export.methods import methods
from linearlab.export.paper import Paper
from linearlab.export.relativities import relativities
from linearlab.export.report import report
from linearlab.export.script import script
from linearlab.export.typeset import html, latex
from linearlab.export.workbook import workbook

AWKWARD = ["=1+1", "</script><img src=x>", "50% & $5_{a}\\", 'it\'s """ {{7*7}}', "@SUM(A1)", "[x]"]


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.words = [], ""
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.words += "" if self.lasttag in ("script", "style") else data


def sheets(fit):
    return openpyxl.load_workbook(io.BytesIO(workbook(Paper(fit))))


def sheet_frame(sheet):
    headings, *rows = list(sheet.values)[3:]
    return pd.DataFrame(rows, columns=headings)


def test_every_kind_of_model_has_a_report(any_fit):
    page = Page(report(Paper(any_fit)))
    assert all(term in page.words for term in any_fit.coefficients.index)
    assert methods(any_fit) in page.words and "Data summary" in page.words
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)
    assert " nan" not in page.words.lower() and "None" not in page.words
    if any_fit.decision:
        assert any_fit.decision.guarantee in page.words and "Positives caught" in page.words


def test_every_kind_of_model_keeps_its_digits_in_csv_and_excel(any_fit, tmp_path):
    expected = any_fit.coefficients["estimate"]
    export.save_tables(any_fit, tmp_path / "t.csv")
    from_csv = pd.read_csv(tmp_path / "t.csv", index_col="Term")["Estimate"][expected.index]
    assert from_csv.tolist() == pytest.approx(expected.tolist(), rel=1e-12, nan_ok=True)
    finite = expected[np.isfinite(expected)]
    from_excel = sheet_frame(sheets(any_fit)["Coefficients"]).set_index("Term")["Estimate"][finite.index]
    assert from_excel.tolist() == pytest.approx(finite.tolist(), rel=1e-12)


def test_the_script_repeats_every_kind_of_model(any_fit, tmp_path):
    export.save_script(any_fit, tmp_path / "repeat.py")
    again = runpy.run_path(str(tmp_path / "repeat.py"))["fit"]
    pd.testing.assert_frame_equal(again.coefficients, any_fit.coefficients, rtol=1e-10)
    assert again.model.decision == any_fit.model.decision


def test_the_script_repeats_the_read_options_and_a_frozen_threshold(survey_file, tmp_path, monkeypatch):
    options = {
        "types": {"tries": "label"},
        "missing_codes": {"hits": [3]},
        "filters": {"z": {"low": 2}, "day": {"high": "2024-02-05"}},
        "pooled": {"area": ["city", "town"]},
    }
    fit = ll.fit(ll.read_table(survey_file, **options), "ill ~ x + hits + tries + area", model="logistic")
    fit = ll.choose_threshold(fit, "cost", miss_cost=3, frozen=True)
    (tmp_path / "repeat.py").write_bytes(script(Paper(fit), "survey.csv"))
    monkeypatch.chdir(survey_file.parent)
    assert runpy.run_path(str(tmp_path / "repeat.py"))["fit"].model.to_json() == fit.model.to_json()


def test_relativities_are_the_observed_rate_ratios(survey):
    """With one factor, a Poisson model's relativities are each level's claims a year over the reference's."""
    fit = ll.fit(survey, "claims ~ area", model="poisson", exposure="years", reference={"area": "rural"})
    totals = survey.frame.groupby("area")[["claims", "years"]].sum()
    rates = totals["claims"] / totals["years"]
    book = sheets(fit)
    table = sheet_frame(book["Relativities"])
    assert book.sheetnames[0] == "Relativities"
    assert table["Level"].tolist()[1:] == ["city", "rural (reference)", "town"]
    assert table["Relativity"].tolist() == pytest.approx([rates["rural"], *rates / rates["rural"]])
    assert table["Total years"].tolist()[1:] == pytest.approx(totals["years"].tolist())


def test_crude_odds_ratios_are_those_of_the_cross_table(survey):
    fit = ll.fit(survey, "ill ~ x + area", model="logistic")
    counts = pd.crosstab(survey.frame["area"], survey.frame["ill"])
    odds = counts["yes"] / counts["no"]
    table = sheet_frame(sheets(fit)["Crude and adjusted odds ratios"]).set_index("Term")
    assert table["Crude odds ratio"].iloc[1:].tolist() == pytest.approx((odds / odds["city"]).tolist())
    assert f"{odds['town'] / odds['city']:.3g}" in Page(html(Paper(fit))).words


def test_the_data_summary_counts_repeated_rows(survey):
    fit = ll.fit(survey, "amount ~ z + area", frequency="tries")
    repeated = survey.frame.loc[survey.frame.index.repeat(survey.frame["tries"])]
    summary = export.tables(fit, tables="data")[0].numbers
    expected = repeated["z"].agg(["count", "mean", "std", "median", "min", "max"])
    assert summary.loc["z"].dropna()[:6].tolist() == pytest.approx(expected.tolist())
    assert summary.loc["area = town", "Share"] == pytest.approx((repeated["area"] == "town").mean())


@pytest.mark.parametrize(
    ("formula", "options", "phrases"),
    [
        ("ill ~ x + rare", {"model": "logistic"}, ["Firth's penalised", "separation", "profile", "reference odd"]),
        ("amount ~ patchy", {"cov": "HC3"}, ["excluding rows where 'patchy' is missing", "HC3", "t distribution"]),
        ("claims ~ z", {"model": "quasipoisson", "exposure": "years"}, ["quasi-likelihood", "offset", "Pearson"]),
        ("amount ~ x + z", {"method": "lasso"}, ["cross-validation", "No standard errors"]),
    ],
)
def test_the_methods_say_what_was_done(survey, formula, options, phrases):
    paragraph = methods(ll.fit(survey, formula, **options))
    assert [phrase for phrase in phrases if phrase not in paragraph] == []


@pytest.fixture(scope="module")
def awkward():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"=kind": np.resize(AWKWARD, 240), "<b>x": rng.normal(size=240), "y": rng.poisson(3, 240)})
    table = ll.read_table(frame.to_csv(index=False).encode(), name="<i>'\n.csv")
    return ll.fit(table, "y ~ `=kind` + `<b>x`", model="poisson", reference={"=kind": AWKWARD[3]})


@pytest.mark.parametrize("build", [report, html])
def test_users_text_stays_text_in_html(awkward, build):
    page = Page(build(Paper(awkward)))
    assert all(label in page.words for label in AWKWARD)
    assert not {"img", "i"} & {tag for tag, _ in page.tags}
    figures = [json.loads(attributes["data-figure"]) for _, attributes in page.tags if "data-figure" in attributes]
    assert "<img" not in str(figures) and "<b>x" not in str(figures)


def test_users_text_stays_text_in_spreadsheets(awkward, tmp_path):
    cells = [cell for sheet in sheets(awkward) for row in sheet.iter_rows() for cell in row]
    assert "=1+1" in {cell.value for cell in cells} and {cell.data_type for cell in cells} == {"s", "n"}
    export.save_tables(awkward, tmp_path / "t.csv")
    terms = [row[0] for row in csv.reader(io.StringIO((tmp_path / "t.csv").read_text()))]
    assert "'=kind[=1+1]" in terms and not any(term.startswith("=") for term in terms)


def test_users_text_stays_text_in_latex(awkward):
    source = latex(Paper(awkward)).decode()
    assert r"=kind{[}50\% \& \$5\_\{a\}\textbackslash{}{]}" in source and source.isascii()
    for table in source.split(r"\toprule")[1:]:
        rows = [line for line in table.split(r"\bottomrule")[0].splitlines() if line.endswith(r" \\")]
        assert len({row.replace(r"\&", "").count("&") for row in rows}) == 1


def test_users_text_stays_a_literal_in_the_script(awkward):
    tree = ast.parse(script(Paper(awkward)))
    constants = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    assert {AWKWARD[3], awkward.table.name, awkward.spec.formula} <= constants
    calls = [ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)]
    assert calls == ["ll.read_table", "ll.fit", "print", "export.tables", "print"]


def test_an_unknown_ending_is_refused(awkward, tmp_path):
    with pytest.raises(ll.InputError, match=r"\.xlsx"):
        export.save_tables(awkward, tmp_path / "tables.odt")


@pytest.mark.parametrize(
    "formula",
    [
        "claims ~ spline(hits, 2) + area * ill + log(z) + x:area",
        "claims ~ (tries + tries^2) * area + x * z + patchy",
        "claims ~ area + sqrt(hits) - 1",
        "claims ~ x + twice_x + C(hits) + hits",
        "log(amount) ~ ill - 1",
        "log(amount) ~ spline(day, 3) + ill",
    ],
)
def test_a_rows_relativities_multiply_out_to_its_prediction(survey, formula):
    fit = ll.fit(survey, formula, model="linear" if "amount" in formula else "poisson", missing="fill")
    table, rows = relativities(fit), survey.frame[:40]
    values = rows.assign(day=rows.day.astype(str), patchy=rows.patchy.fillna(survey.frame.patchy.median()))
    values = values.assign(**{"log(z)": np.log(rows.z), "missing(patchy)": rows.patchy.isna() * 1.0})
    product = np.ones(len(rows))
    for factor, level, relativity in table[["Level", "Relativity"]].itertuples():
        labels, _, per = level.removesuffix(" (reference)").partition("per unit of ")
        power = values[per.split(" × ")].prod(axis=1) if per else 1
        names = [] if factor == "Base" else factor.split(" × ")
        for name, label in zip(names, filter(None, labels.split(" × ")), strict=False):
            power = power * (values[name].astype(str) == label)
        product *= relativity**power
    assert list(product) == pytest.approx(list(fit.predict(rows).prediction))


def test_a_curve_in_a_skewed_column_can_be_interpolated():
    rng = np.random.default_rng(0)
    size = rng.lognormal(0, 1.5, 2000)
    fit = ll.fit(pd.DataFrame({"size": size, "y": rng.poisson(size**0.4)}), "y ~ log(size) + size", model="poisson")
    table = relativities(fit)
    values = table["Level"]["size"].str.removesuffix(" (reference)").astype(float)
    read = table["Relativity"]["Base"] * np.interp(size, values, table["Relativity"]["size"])
    assert np.quantile(np.abs(read / fit.rows["fitted"] - 1), 0.98) < 0.02
