"""The manual's example of a new model works with one file and one line of registration."""

import re
from pathlib import Path

import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import linearlab as ll
from linearlab import models, registry

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def geometric(tmp_path, monkeypatch):
    (code,) = re.findall(r"^```py\n(.*?)^```", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.M | re.S)
    (tmp_path / "geometric.py").write_text(code)
    monkeypatch.setattr(models, "__path__", [*models.__path__, str(tmp_path)])
    monkeypatch.setitem(registry.MODELS, "geometric", "geometric")


def test_it_fits_saves_and_joins_the_families(tmp_path):
    policies = pd.read_csv(ROOT / "data" / "motor_policies.csv")
    fit = ll.fit(policies, "claims ~ driver_age", "geometric")
    plain = smf.glm("claims ~ driver_age", policies, family=sm.families.NegativeBinomial(alpha=1)).fit(tol=1e-13)
    assert list(fit.coefficients["std_error"]) == pytest.approx(list(plain.bse), rel=1e-5)
    assert ll.compare_families(ll.fit(policies, "claims ~ driver_age", "poisson")).aic["geometric"] == pytest.approx(
        plain.aic
    )
    fit.save(tmp_path / "model.json")
    assert list(ll.load_model(tmp_path / "model.json").predict(policies)["prediction"]) == pytest.approx(list(plain.mu))


def test_the_form_offers_it(open_page):
    assert "Geometric regression of claims" in open_page("glm").set("Family", "Geometric").words
