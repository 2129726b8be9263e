"""The session, the examples and the escaping that every page relies on."""

import runpy

import pytest
from streamlit.testing.v1 import AppTest

import linearlab as ll
from pages.ui import session
from pages.ui.examples import COLLINEAR, EXAMPLES, FOLDER, PENGUINS, example_spec


@pytest.mark.parametrize("example", [each for each in EXAMPLES if each is not COLLINEAR], ids=lambda each: each.file)
def test_examples_fit_with_no_warning(example):
    for spec in example.specs.values():
        findings = ll.fit(example.table, spec.formula, **spec.options).findings
        assert [finding for finding in findings if finding.severity == "warning"] == []


@pytest.mark.parametrize("name", ["network_alerts", "motor_policies", "collinear"])
def test_the_synthetic_files_come_from_their_script(name):
    make = runpy.run_path(str(FOLDER / "synthesise.py"))[name]
    assert make().to_csv(index=False).splitlines() == (FOLDER / f"{name}.csv").read_text().splitlines()


def test_an_upload_with_an_examples_name_is_not_that_example():
    assert example_spec(PENGUINS.table, "lda") is not None
    assert example_spec(ll.read_table(b"a,b\n1,2\n3,5\n", name=PENGUINS.file), "lda") is None


def test_results_are_kept_for_one_visitor_and_one_table_within_a_limit():
    def script():
        import streamlit as st

        from pages.ui.examples import PENGUINS, WINE
        from pages.ui.session import remember, set_table

        if st.button("Change table"):
            set_table(WINE.table)
        else:
            st.text(remember((PENGUINS.table.digest, "name"), lambda: st.session_state["name"]))
            for number in range(st.session_state["others"]):
                remember((PENGUINS.table.digest, number), int)

    def run(visitor, name, others=0):
        visitor.session_state["name"], visitor.session_state["others"] = name, others
        return visitor.run(timeout=30).text[0].value

    ada, bob = AppTest.from_function(script), AppTest.from_function(script)
    assert (run(ada, "Ada"), run(bob, "Bob"), run(ada, "stale")) == ("Ada", "Bob", "Ada")
    assert (run(ada, "stale", session.MOST_RESULTS), run(ada, "afresh")) == ("Ada", "afresh")
    assert bob.button[0].click().run().session_state["results"] == {}
