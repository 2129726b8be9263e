"""The examples that every page relies on."""

import runpy

import pytest

import linearlab as ll
from pages.ui.examples import COLLINEAR, EXAMPLES, FOLDER, PENGUINS


@pytest.mark.parametrize("example", [each for each in EXAMPLES if each is not COLLINEAR], ids=lambda each: each.file)
def test_examples_fit_with_no_warning(example):
    for spec in example.specs.values():
        findings = ll.fit(example.table, spec.formula, **spec.options).findings
        assert [finding for finding in findings if finding.severity == "warning"] == []


@pytest.mark.parametrize("name", ["network_alerts", "motor_policies", "collinear"])
def test_the_synthetic_files_come_from_their_script(name):
    make = runpy.run_path(str(FOLDER / "synthesise.py"))[name]
    assert make().to_csv(index=False).splitlines() == (FOLDER / f"{name}.csv").read_text().splitlines()


def test_an_upload_with_an_examples_name_is_not_that_example(visitor):
    visitor.upload(b"a,b\n1,2\n3,5\n4,5.5\n", PENGUINS.file)
    assert "On **penguins.csv**" in visitor.open("regression").button("table-in-use").label
