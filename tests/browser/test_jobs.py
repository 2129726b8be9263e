"""Four whole jobs, done in Chromium as a new user would do them. All the data is synthetic."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from playwright.sync_api import expect

import linearlab as ll

DATA = Path(__file__).parents[2] / "data"
network_alerts = runpy.run_path(str(DATA / "synthesise.py"))["network_alerts"]


def test_alert_triage(dashboard, tmp_path):
    network_alerts(500_000, log_odds=-11.5).to_csv(tmp_path / "alerts.csv", index=False)
    next_week = network_alerts(120_000, log_odds=-11.5, seed=9).iloc[:, ::-1]
    next_week.loc[:4, "protocol"] = "quic"
    next_week.to_csv(tmp_path / "next.csv", index=False)

    dashboard.open("/")
    dashboard.upload(tmp_path / "alerts.csv")
    page = dashboard.switch("Imbalance")
    expect(page.get_by_role("combobox", name="Response")).to_have_value("intrusion")
    dashboard.choose("Logarithm of", "megabytes_out", within="Curves and interactions")
    dashboard.choose("Hold rows out", "Forward in time")
    dashboard.tab("Rebalancing")
    expect(page.get_by_role("tabpanel")).to_contain_text("Did rebalancing help? No.")
    dashboard.tab("Threshold")
    page.get_by_text("Precision floor", exact=True).click()
    expect(page.locator(".dial-status")).to_contain_text("Certified")
    dashboard.settle()
    dashboard.tab("Export")
    saved = dashboard.download("Model", tmp_path)
    assert ll.load_model(saved).decision.policy.time == "time"

    dashboard.open("/score")
    dashboard.upload([saved, tmp_path / "next.csv"])
    scored = pd.read_csv(dashboard.download("Download scored rows", tmp_path), low_memory=False)
    assert list(scored["amount"]) == list(next_week["amount"])
    assert list(scored.index[scored["probability"].isna()]) == [0, 1, 2, 3, 4]
    assert "quic" in scored["note"][0]
    assert (scored["intrusion"][scored["prediction"] == "yes"] == "yes").mean() >= 0.75


def test_motor_pricing(dashboard, tmp_path):
    dashboard.open("/")
    dashboard.upload(DATA / "motor_policies.csv")
    page = dashboard.switch("GLM")
    expect(page.get_by_role("combobox", name="Response")).to_have_value("claims")
    expect(page.get_by_role("combobox", name="Exposure")).to_have_value("exposure")
    dashboard.type_formula("claims ~ driver_age + vehicle_power + area + no_claims_years")
    dashboard.choose("Family", "Poisson")
    expect(page.get_by_test_id("stAlert")).to_contain_text("overdispersed")
    page.get_by_role("button", name="Switch to the negative binomial family").click()
    expect(page.get_by_text("Negative binomial regression of claims")).to_be_visible()

    dashboard.choose("Response", "average_cost")
    dashboard.choose("Weights", "claims", within="Exposure, weights and clusters")
    expect(page.get_by_text("Gamma regression of average_cost")).to_be_visible()
    dashboard.tab("Export")
    sheet = pd.read_excel(dashboard.download("Excel", tmp_path), header=None, engine="openpyxl")

    claims = pd.read_csv(DATA / "motor_policies.csv").query("claims > 0")
    formula = "average_cost ~ driver_age + vehicle_power + area + no_claims_years"
    plain = smf.glm(formula, claims, family=sm.families.Gamma(sm.families.links.Log()), var_weights=claims.claims).fit()
    (rural,) = sheet[sheet.eq("rural").any(axis=1)].to_numpy()
    assert pytest.approx(np.exp(plain.params["area[T.rural]"]), rel=1e-5) in list(rural)


def test_a_clinical_paper(dashboard, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    trial = pd.DataFrame(
        {
            "age": rng.normal(60, 10, 400).round(1),
            "arm": rng.choice(["drug", "placebo"], 400),
            "sex": rng.choice(["f", "m"], 400),
            "site": rng.choice(["Köln", "Lyon", "Oslo"], 400, p=[0.5, 0.47, 0.03]),
        }
    )
    risk = 0.06 * (trial.age - 60) - 1.2 * (trial.arm == "drug") * (trial.sex == "f")
    trial["relapse"] = np.where((rng.logistic(size=400) < risk) & (trial.site != "Oslo"), "yes", "no")
    trial.loc[::25, "age"] = np.nan
    trial.to_csv(tmp_path / "trial.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")

    dashboard.open("/")
    dashboard.upload(tmp_path / "trial.csv")
    page = dashboard.switch("Logistic")
    dashboard.choose("Interactions", "arm × sex", within="Curves and interactions")
    dashboard.choose("arm", "placebo", within="Reference levels")
    expect(page.get_by_text("Firth's logistic regression of relapse = yes")).to_be_visible()
    expect(page.get_by_test_id("stAlert")).to_contain_text("'site[Oslo]'")
    expect(page.get_by_text("16 of 400 rows are left out: 'age' is missing in 16.")).to_be_visible()
    expect(page.locator(".st-key-forest .xtitle")).to_have_text("Odds ratio (95% CI)")

    dashboard.tab("Tests")
    counts = pd.crosstab(trial.dropna().arm, trial.dropna().relapse)
    odds = counts["yes"] / counts["no"]
    crude = page.locator(".printed").last.get_by_role("row").filter(has_text="arm[drug]").first
    expect(crude.get_by_role("cell").nth(1)).to_have_text(f"{odds['drug'] / odds['placebo']:.3f}")
    expect(page.get_by_role("cell", name="arm[drug] when sex = f")).to_be_visible()

    dashboard.tab("Export")
    report = dashboard.download("Report", tmp_path).read_text(encoding="utf-8")
    assert "Firth" in report and "Crude odds ratio" in report
    monkeypatch.chdir(tmp_path)
    scripted = runpy.run_path(str(dashboard.download("Python script", tmp_path)))["fit"]
    direct = ll.fit(
        trial,
        "relapse ~ age + arm + sex + site + arm:sex",
        model="logistic",
        reference={"arm": "placebo"},
        largest_reference=True,
    )
    pd.testing.assert_frame_equal(scripted.coefficients, direct.coefficients)


def test_a_student_with_no_file(dashboard):
    page = dashboard.open("/")
    page.get_by_text("Predict a number").click()
    dashboard.settle()
    dashboard.tab("How it works")
    page.get_by_text("Solver race", exact=True).click()
    expect(
        page.get_by_role("tabpanel").locator(".legendtext").filter(has_text="Gradient descent").first
    ).to_be_visible()
    page.get_by_text("Collinear classic", exact=True).click()
    expect(page.get_by_role("tabpanel")).to_contain_text("2,000,000")

    dashboard.switch("LDA")
    dashboard.tab("Against PCA")
    expect(page.locator(".xtitle").filter(has_text="PC1")).to_be_visible()
    expect(page.locator(".xtitle").filter(has_text="LD1")).to_be_visible()

    dashboard.switch("Imbalance")
    dashboard.tab("How it works")
    expect(page.get_by_role("tabpanel")).to_contain_text("99.8%")
