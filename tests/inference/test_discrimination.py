"""Wilks' lambda, Box's M, loadings and PCA, against R 4.2 (manova, MASS::lda, prcomp), statsmodels and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from statsmodels.stats.multivariate import test_cov_oneway as box_m

import linearlab as ll
from linearlab.figures.discriminant import decision_regions
from linearlab.inference.discrimination import Discrimination
from linearlab.teaching.turning_line import best_angle
from linearlab.validation.confusion import held_out_confusion
from pages.ui.examples import PENGUINS

COLUMNS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
FRAME = PENGUINS.table.frame[["species", *COLUMNS]]


def analysed(frame=FRAME, **options):
    fit = ll.fit(frame, "species ~ .", model="lda", **options)
    return Discrimination(fit.problem, fit.estimate.discriminant)


@pytest.mark.parametrize("options", [{}, {"priors": "equal"}])
def test_wilks_lambda_is_manovas_whatever_the_priors(options):
    first = analysed(**options).axis_table.iloc[0]
    expected = [0.0186981530168, 516.094731763, 8, 654, 1.05093013937e-276]
    assert list(first[["wilks_lambda", "statistic", "df", "df_resid", "p_value"]]) == pytest.approx(
        expected, rel=1e-8, abs=0
    )


def test_shares_loadings_and_spreads_are_those_of_mass():
    found = analysed()
    assert list(found.axis_table["share"]) == pytest.approx([0.865475378967, 0.134524621033])
    assert list(found.loadings["LD1"]) == pytest.approx([0.255317147943, -1.170473435227, 0.564186678221, 0.6208628856])
    assert list(found.class_spreads["LD1"]) == pytest.approx([1.155687697344, 0.904372750579, 0.831260668985])


def test_principal_components_are_prcomps():
    found = analysed()
    axes, shares = found.principal
    assert shares == pytest.approx([0.68633893136, 0.194529292845])
    assert np.abs(found.projected(axes, np.array([0]))[:, 0]) == pytest.approx([1.8508077514032, 0.0320211881248])


def test_box_m_matches_statsmodels_and_ignores_a_redundant_column():
    groups = [group[COLUMNS] for _, group in FRAME.groupby("species")]
    expected = box_m([group.cov().to_numpy() for group in groups], [len(group) for group in groups])
    for frame in (FRAME, FRAME.assign(total=FRAME.bill_length_mm + FRAME.bill_depth_mm)):
        assert analysed(frame).box_test == pytest.approx(
            (expected.statistic_chi2, 20, expected.pvalue_chi2), rel=1e-8, abs=0
        )


def test_box_m_stands_aside_when_a_class_has_a_constant_column():
    assert analysed(FRAME.assign(island=PENGUINS.table.frame.island)).box_test is None


def test_frequencies_equal_repeated_rows():
    counted = FRAME.assign(times=1 + np.arange(len(FRAME)) % 3)
    short, long = analysed(counted, frequency="times"), analysed(FRAME.loc[FRAME.index.repeat(counted.times)])
    pd.testing.assert_frame_equal(short.axis_table, long.axis_table)
    pd.testing.assert_frame_equal(short.class_spreads, long.class_spreads)
    assert short.box_test == pytest.approx(long.box_test)


def test_the_best_line_is_the_discriminant_of_its_two_columns():
    pair = FRAME[["bill_length_mm", "body_mass_g"]]
    x, y = LinearDiscriminantAnalysis().fit(pair / pair.std(), FRAME.species).scalings_[:, 0]
    assert best_angle(analysed(), (0, 3)) == pytest.approx(np.degrees(np.arctan2(y, x)) % 180)


@pytest.mark.parametrize("seed", range(5))
def test_decision_regions_tile_the_frame_with_the_likeliest_class(seed):
    rng = np.random.default_rng(seed)
    centres, priors = rng.normal(size=(5, 2)), rng.dirichlet(np.ones(5))
    area = 0
    for label, region in enumerate(decision_regions(centres, priors, np.array([[-3, -3], [3, -3], [3, 3], [-3, 3]]))):
        if len(region):
            x, y = region.T
            area += (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
            assert np.argmax(priors * np.exp(-np.sum((region.mean(axis=0) - centres) ** 2, axis=1) / 2)) == label
    assert area == pytest.approx(36)


def test_the_confusion_matrix_is_held_out():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(200, 80))).add_prefix("x").assign(y=np.tile(["a", "b"], 100))
    fit = ll.fit(noise, "y ~ .", model="lda")
    counts = held_out_confusion(fit)
    assert list(counts.sum(axis=1)) == [100, 100]
    assert np.trace(counts) / 200 < 0.6 < 0.7 < np.mean(fit.predict(noise)["prediction"] == noise.y)
