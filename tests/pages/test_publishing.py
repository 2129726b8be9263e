import io

import docx

import linearlab as ll


def titles(page):
    page.session_state["tabs-logistic"] = "Export"
    document = docx.Document(io.BytesIO(page.download("Word")))
    return [each.text.partition(". ")[2] for each in document.paragraphs if each.style.name == "Caption"]


def test_what_is_chosen_on_the_pages_goes_into_the_word_file(visitor, trial):
    visitor.upload(trial)
    page = visitor.open("data", **{"data-tab": "Table 1"})
    page.session_state["data-tab"] = "Table 1"
    page.set("Group by", "arm")
    assert "arm = b" in visitor.open("data", **{"data-tab": "Table 1"}).printed
    page = visitor.open("logistic").set("Formula", "relapse ~ age + dose + arm").set("Predictor of interest", "age")
    assert "Adjusted for dose and arm, the odds" in page.words

    state = {"tabs-logistic": "Effects", "effects-Subgroups": True}
    page = visitor.open("logistic", **state)
    for key, value in state.items():
        page.session_state[key] = value
    page.set("Effect of age within", ["arm"])
    page = visitor.open("logistic", **{"tabs-logistic": "Validation"})
    area = ll.fit(trial, "relapse ~ age + dose + arm", model="logistic").validate().corrected["roc_auc"]
    assert f"C statistic to be about {area:.3f}" in page.words
    page.session_state["tabs-logistic"] = "Validation"
    page.click("Add it to the report")

    page = visitor.open("logistic", **{"tabs-logistic": "Export"})
    assert {"Validation", "Effect of age in subgroups"} <= set(titles(page))
    page.session_state["tabs-logistic"] = "Export"
    page.set("Tables to include", ["Data summary by arm", "Adjusted means by arm"])
    page = visitor.open("logistic", **{"tabs-logistic": "Export"})
    assert titles(page) == ["Data summary", "Adjusted means by arm", "Pairwise contrasts of arm"]


def test_a_predictor_of_interest_that_leaves_the_model_is_set_aside_and_comes_back(visitor, trial):
    visitor.upload(trial)
    page = visitor.open("regression").set("Formula", "weight ~ age + dose").set("Predictor of interest", "dose")
    assert "Not in use: the predictor of interest 'dose'" in page.set("Formula", "weight ~ age").words
    assert "Adjusted for arm, weight is" in page.set("Formula", "weight ~ arm + dose").words
