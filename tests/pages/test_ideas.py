import pytest

from pages.ui.examples import WINE


@pytest.fixture
def open_idea(open_page):
    def run(page, idea, table=None):
        tabs = "tabs-imbalance" if page == "imbalance" else f"tabs-{page}"
        return open_page(page, table, **{tabs: "How it works", f"idea-{page}": idea})

    return run


@pytest.mark.parametrize(
    "page, idea, words, charts",
    [
        ("regression", "Normal equations", "5 columns of rank 5", {"normal-equations"}),
        ("regression", "Projection", "flipper_length_mm: 90.0°", {"projection"}),
        ("regression", "Maximum likelihood", "all 333 rows", {"bell", "likelihood"}),
        ("regression", "Outliers", "30 of your rows", {"outlier", "losses"}),
        ("logistic", "Step or sigmoid", "vote = Dole", {"sigmoid"}),
        ("logistic", "Odds and log-odds", "one more unit of conservatism", {"probability", "odds", "log-odds"}),
        ("logistic", "Why cross-entropy", "all 944 rows", {"margin", "staircase"}),
        ("logistic", "Entropy and KL", "Entropy of your labels: 0.980 bits", {"distributions", "divergence"}),
        ("glm", "The link function", "The log link", {"link-curved", "link-straight"}),
        ("glm", "Log link or log y", "Rows with no logarithm: 80%", {"two-logs"}),
        ("imbalance", "The accuracy trap", "intrusion = yes", {"trap"}),
        ("imbalance", "No local optimum", "The 5 descents end", {"bowl", "descents"}),
    ],
)
def test_each_idea_draws_only_itself_from_the_data(open_idea, page, idea, words, charts):
    shown = open_idea(page, idea)
    assert words in shown.words
    assert set(shown.charts) == charts
    assert shown.latex and not shown.error


def test_a_doubled_column_has_infinitely_many_solutions(open_idea):
    page = open_idea("regression", "Normal equations")
    page.main.toggle[0].set_value(True).run()
    assert "rank 1, so there are infinitely many solutions" in page.words


def test_the_race_is_finished_by_all_until_the_rate_is_too_high(open_idea):
    page = open_idea("regression", "Solver race")
    assert list(page.dataframe[0].value["Result"]) == ["converged"] * 6
    assert set(page.charts) == {"race-paths", "race-iterations", "race-time", "race-distance"}
    page.labelled("Rate").set_value(5.0).run()
    assert list(page.dataframe[0].value["Result"]) == ["diverged"] * 2 + ["converged"] * 4
    assert "Gradient descent diverged" in page.words
    page.labelled("Start").set_value("one").run()
    assert "The start needs 5 numbers" in page.words


def test_the_race_leaves_out_what_separates_the_classes(open_idea):
    page = open_idea("logistic", "Solver race", WINE.table)
    assert "Left out here" in page.words
    assert page.dataframe[0].value.loc["Newton", "Result"] == "converged"


def test_the_collinear_classic_gives_one_line_three_ways(open_idea):
    table = open_idea("regression", "Collinear classic").dataframe[0].value
    assert table[["b1", "b2"]].round(2).to_numpy().tolist() == [[0.2, 0.6], [0.4, 0.2], [0.5, 0.0]]
    assert table["Squared error"].max() == pytest.approx(table["Squared error"].min(), rel=1e-6)
    assert table.loc["Default descent", "Steps"] < 1000
