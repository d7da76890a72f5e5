import json

import pytest

from gate.project.config import Dialect
from gate.project.feature_list import FeatureList
from gate.runners.coverage import read_coverage
from gate.runners.report import TestCase, TestReport
from gate.score import dimensions
from gate.score.conditions import tie
from gate.score.dimensions import ChangedCoverage, Fault
from gate.score.plan_documents import conditions, named_files
from gate.score.scorecard import WEIGHTS, Condition, Dimension, Scorecard
from gate.system.errors import BadRequest
from tests.support.project import feature

MET, UNMET = Condition("C1", "", True, "exit 0"), Condition("C2", "", False, "exit 1")


def card(*scores, must=(MET,), iteration=1):
    measured = tuple(Dimension(key, score, "") for key, score in zip(WEIGHTS, scores, strict=True))
    return Scorecard("F1", "", iteration, measured, must)


@pytest.mark.parametrize(
    ("scores", "overall", "grade", "passed"),
    [
        ((100, 100, 80, 100, 100), 96, "A", True),
        ((100, 60, 80, 85, 70), 80.75, "B", True),
        ((100, 40, 80, 60, 50), 70, "C", True),
        ((100, 40, 80, 60, 49), 69.9, "D", False),
        ((100, None, 80, 100, None), 93.85, "A", True),
    ],
)
def test_the_overall_score_is_the_weighted_mean_of_what_was_measured(scores, overall, grade, passed):
    found = card(*scores)
    assert (found.overall, found.grade, found.passed) == (overall, grade, passed)


def test_no_score_makes_up_for_a_required_criterion():
    assert not card(90, 100, 100, 100, 100, must=(MET, UNMET)).passed
    assert not card(None, 100, 100, 100, 100, must=()).passed


def test_advice_goes_back_to_the_plan_when_another_try_cannot_help():
    def action(adherence=100, must=(UNMET,), iteration=1):
        return card(0, 0, 80, 100, adherence, must=must, iteration=iteration).advice.action

    assert action() == "retry-generator"
    assert action(adherence=40) == action(iteration=3) == "back-to-plan"
    assert action(must=(UNMET._replace(checkable=False),)) == "back-to-plan"


def test_a_test_that_two_commands_ran_counts_once():
    a, b = TestCase("a", "passed"), TestCase("b", "failed")
    reports = [TestReport(("pytest",), 1, 1, cases=(a, b)), TestReport(("pytest",), 1, cases=(a,))]
    assert dimensions.tests(reports, "no report").score == 50
    assert dimensions.tests(reports, ChangedCoverage("lcov.info", 3, {"a.py": [4]})).score == 62.5
    assert dimensions.tests([], "no report").score is None


def test_visual_is_a_labelled_default_only_when_no_interface_changed():
    assert dimensions.visual([], [])[1::3] == (80, True)
    assert dimensions.visual(["a.tsx"], [MET, UNMET])[1::3] == (50, False)
    assert dimensions.visual(["a.tsx"], []).score is None
    assert dimensions.visual(None, []).score is None


def test_code_quality_loses_each_faults_points_down_to_zero():
    kinds = ("unhandled-async", "magic-number", "inline-style", "deep-nesting", "effect-cleanup")
    faults = [Fault(kind, "a.tsx", 1, kind) for kind in kinds]
    assert [dimensions.code_quality(faults * n, 1, []).score for n in (0, 1, 3)] == [100, 60, 0]
    assert dimensions.code_quality([], 0, ["a.rb"]).score is None


def test_plan_adherence_allows_recorded_deviations():
    planned, changed = ["src/a.py", "b.py", "c.py"], ["src/a.py", "src/b.py", "d.py", "tests/t.py"]
    assert dimensions.plan_adherence(planned, changed, [], ["tests/t.py"]).score == 50
    assert dimensions.plan_adherence(planned, changed, ["c.py", "d.py"], ["tests/t.py"]).score == 100


@pytest.mark.parametrize(
    "markdown",
    [
        "# Harness\n## MUST\n- [ ] M1: adds\n  up\n## SHOULD\n1. **S1** is quick\n## Notes\n- none",
        "- MUST M1: adds up\n- [SHOULD] S1 - is quick",
        "| ID | Level | Text |\n|--|--|--|\n| M1 | MUST | adds up |\n| S1 | SHOULD | is quick |",
        "**Must have**\n| ID | Text |\n|--|--|\n| M1 | adds up |\n\nSHOULD:\n* S1. is quick",
        "## MUST\n### M1: adds up\n## SHOULD\n### S1: is quick",
        "- MUST:\n  - M1 adds up\n- SHOULD:\n  - S1 is quick\n```\n- MUST not count\n```",
    ],
)
def test_conditions_are_read_however_they_are_laid_out(markdown):
    assert conditions(markdown) == [("M1", "adds up", True), ("S1", "is quick", False)]


def test_conditions_without_ids_are_numbered():
    found = conditions("- It MUST add\n- MUST: subtract\n- SHOULD-7: be quick\nProse that must not count.")
    assert found == [
        ("MUST-1", "It MUST add", True),
        ("MUST-2", "subtract", True),
        ("SHOULD-7", "be quick", False),
    ]


@pytest.mark.parametrize(
    "markdown", ["# F07 harness\n- MUST: add", "```\nMUST:\n- add\n```", "- It must add", "must:\n  - add"]
)
def test_a_harness_with_a_must_is_never_read_as_empty(markdown):
    assert [(found.id, found.required) for found in conditions(markdown)] == [("MUST-1", True)]


@pytest.mark.parametrize(
    ("markdown", "runs"),
    [
        ("| ID | Level | Text | How to verify |\n|-|-|-|-|\n| M1 | MUST | adds | `make add` |", ["make add"]),
        ("| ID | Level | Text | Example |\n|-|-|-|-|\n| M1 | MUST | adds | `make add` |", []),
        ("## MUST\n### M1: adds\n- Verify: `make add`\n- Expected: exit 0", ["make add"]),
        ("## MUST\n### M1: adds\n**Verify:** `make add`\n\n---", ["make add"]),
        ("## MUST\n- M1: All tests pass\n  - Run: `make add`", ["make add"]),
    ],
)
def test_a_condition_keeps_its_own_command(markdown, runs):
    [listed] = FeatureList(json.dumps([feature()]).encode(), "feature_list.json", Dialect()).features
    tied, [(_, ids)] = tie(listed, conditions(markdown))
    assert [c.options["run"] for c in tied.contract.criteria if c.id in ids and c.enforced] == runs


def test_a_plan_rules_out_by_the_clause():
    plan = "Add a.py, then b.py. Do not touch c.py, d.py, or e.py.\n- f.py reads `request.json`, so we never edit g.py"
    assert named_files(plan, [], planned=True) == ["a.py", "b.py", "f.py"]


def test_no_must_is_dropped_for_being_prose_or_a_bare_id():
    assert conditions("# Harness\nIntro.\nIt MUST add.\n") == [("MUST-1", "It MUST add.", True)]
    assert conditions("## MUST\n- C2\n") == [("C2", "C2", True)]


@pytest.mark.parametrize(("text", "id"), [("All tests pass.", "verification"), ("Load tests pass", "M1")])
def test_that_the_tests_pass_is_decided_by_the_verification(text, id):
    [listed] = FeatureList(json.dumps([feature()]).encode(), "feature_list.json", Dialect()).features
    assert [ids for _, ids in tie(listed, conditions(f"- MUST M1: {text}"))[1]] == [[id]]


def test_a_plan_names_files_but_not_products_links_or_what_it_rules_out():
    plan = (
        "Use Node.js, e.g. v20.1 (https://a.org/b.html).\n- `./src/a.ts` (new), then a.ts\n"
        "| **app/[id]/page.tsx** |\n"
        "In src/ and/or docs/.\nDo not touch db.py\n## Out of scope\n- old.py"
    )
    assert named_files(plan, ["src/a.ts", "docs/x.md"], planned=True) == [
        "src/a.ts",
        "app/[id]/page.tsx",
        "docs/",
    ]


COBERTURA = """<?xml version="1.0"?><coverage><sources><source>/elsewhere/src</source></sources>
<class filename="a.py"><lines><line number="1" hits="2"/><line number="3" hits="0"/></lines></class>
</coverage>"""


@pytest.mark.parametrize(
    "report", [COBERTURA, "TN:\nSF:/elsewhere/src/a.py\nDA:1,2,abc\nDA:3,0\nend_of_record"]
)
def test_coverage_finds_its_file_from_another_checkout(report):
    assert read_coverage("r", report, {"a.py", "src/a.py"}) == {"src/a.py": {1: True, 3: False}}


@pytest.mark.parametrize("report", ["", "<coverage>", "<html/>", "SF:a.py\nDA:x,1"])
def test_a_damaged_coverage_report_is_named(report):
    with pytest.raises(BadRequest, match="r: not a Cobertura or LCOV report"):
        read_coverage("r", report, {"a.py"})
