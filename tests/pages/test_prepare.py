"""The Prepare tab: a step is previewed, taken, changed, set aside and saved. The data is synthetic."""

import pytest

import linearlab as ll
from pages.ui.project.record import File, Work
from pages.ui.project.relabelling import with_new_labels


def prepare(visitor):
    return visitor.open("data", **{"data-tab": "Prepare"})


def test_a_column_is_previewed_added_modelled_and_scored_from_raw_rows(visitor, trial):
    visitor.upload(trial)
    page = prepare(visitor).set("Name", "per_kg").set("Expression", "dose / wieght")
    assert "Did you mean 'weight'" in page.words and "per_kg" not in visitor.table.frame
    assert "preview" in page.set("Expression", "dose / weight").charts
    page.click("Add the column").set("Step", "bands").set("Column to cut", "age").set("Bands", "cut_counts")
    page.click("Add the column").set("Step", "where").set("Keep the rows where", "per_kg > 0.06")
    assert f"This keeps {(trial.dose / trial.weight > 0.06).sum()} of 240" in page.words
    assert "3 steps" in page.click("Add the filter").words
    assert visitor.table.preparation.derived["age_band"].startswith("cut(age, ")

    visitor.open("logistic").set("Formula", "relapse ~ per_kg + age_band")
    model = visitor.model("logistic")
    assert set(model.columns) == {"dose", "weight", "age"}
    assert "Scored all 240 rows" in visitor.open("score").words
    what_if = visitor.open("score", **{"tabs-score-6": "What if"}).set("dose", 7.0).set("weight", 70.0).set("age", 30.0)
    expected = model.predict(trial[:1].assign(dose=7, weight=70, age=30)).probability[0]
    assert float(what_if.metric[0].value.rstrip("%")) == pytest.approx(100 * expected, abs=0.06)


def test_a_step_that_loses_its_source_is_set_aside_until_that_is_undone(visitor, trial):
    visitor.upload(trial)
    page = prepare(visitor)
    for name, text in (("twice", "2 * dose"), ("more", "twice + 1")):
        page.set("Name", name).set("Expression", text).click("Add the column")
    page.button(key="edit-derived-twice").click().run().set("Expression", "3 * dose").click("Save the column")
    assert list(visitor.table.frame.more) == pytest.approx(list(3 * trial.dose + 1))
    page.button(key="drop-derived-twice").click().run()
    assert "Not applied: the derived column 'more'. There is no column 'twice'" in page.words
    assert "Not applied" not in page.click("Undo").words


def test_new_labels_carry_the_filter_the_reference_and_the_event(visitor, trial):
    visitor.upload(trial)
    visitor.edit("arm", **{"Keep only the rows with": ["a", "b"]})
    visitor.open("logistic").set("Formula", "relapse ~ arm").set("arm", "b").set("Event", "no")
    before, work = visitor.model("logistic").coefficients, visitor.project.own
    for column, labels in {"arm": {"c": "C", "b": "B", "a": "A"}, "relapse": {"no": "well", "yes": "ill"}}.items():
        work, _ = with_new_labels(work, column, labels, labels)
    visitor.workspace.commit("", visitor.project.with_work(work))
    after = visitor.model("logistic").coefficients
    assert list(after.index) == ["Intercept", "arm[A]"] and after.to_numpy() == pytest.approx(before.to_numpy())


def test_a_row_is_dropped_from_checks_and_comes_back_with_another_file(visitor, trial):
    trial.loc[6, "weight"] = 500
    visitor.upload(trial)
    visitor.open("regression", **{"tabs-regression": "Checks"}).set("Formula", "weight ~ dose").click(
        "Fit without row 7"
    )
    expected = ll.fit(trial.drop(6), "weight ~ dose").coefficients.to_numpy()
    assert visitor.model("regression").coefficients.to_numpy() == pytest.approx(expected)
    assert "(7) are back" in visitor.upload(trial[1:]).words and len(visitor.table.frame) == 239


def test_a_proposal_takes_the_largest_level_as_its_reference(visitor, trial):
    visitor.upload(trial.assign(arm=trial.arm.mask(trial.index > 60, "c")))
    assert "arm[c]" not in (terms := visitor.model("regression").coefficients.index) and "arm[a]" in terms


def test_a_renamed_label_is_followed_into_conditions():
    work = Work(
        file=File(name="a.csv", digest="0" * 64),
        labels={"g": {"3": "o"}},
        derived={"k": "g in ('o', 'x') or h == 'o'"},
        where=("g != 'o'",),
    )
    work, notices = with_new_labels(work, "g", {"3": "it's"}, {"o": "it's"})
    assert (work.where, work.derived, notices) == (("g != 'it''s'",), {"k": "g in ('it''s', 'x') or h == 'o'"}, [])
