import json
from itertools import product

import pytest

from benchmarks.review import yes_judge
from benchmarks.review.patches import baseline, entry, marked, patches
from benchmarks.review.tasks import TASKS
from gate.review.quotes.check import check_quotes
from gate.review.verdicts import Quote, Verdict
from tests.support.review import answer, grades, heard, quote, subject

PATCHES = [patch for task in TASKS for patch in patches(task)]


def of_kind(*kinds):
    return pytest.mark.parametrize("patch", [p for p in PATCHES if p.kind in kinds], ids=lambda p: p.name)


def case(patch):
    return subject(baseline(patch.task), patch.files, entry(patch.task)["criteria"], patch.task.behavior)


@of_kind("empty", "unrelated", "names only", "wiring removed")
def test_no_pair_of_real_lines_earns_covered(patch):
    held = case(patch)
    lines = [
        (p, n, line) for p, text in patch.files.items() for n, line in enumerate(text.split("\n"), 1) if line
    ]
    for behavior, wiring, criterion in product(lines, lines, held.criteria[1:]):
        said = Verdict(criterion, "covered", "judge", "", (Quote(*behavior), Quote(*wiring, "wiring")))
        assert check_quotes([said], held)[0].grade != "covered", (behavior, wiring)


@of_kind("complete", "behaviour removed")
def test_a_truthful_judge_is_believed(patch):
    def truth(key):
        if key not in patch.met:
            return answer(ids=[key], verdict="missing")["criteria"][0]
        behavior = (marked(patch.task, key) or marked(patch.task, "wiring"))[-1]
        wiring = marked(patch.task, "wiring")[-1]
        return answer(quote(patch.files, *behavior), quote(patch.files, *wiring, "wiring"), ids=[key])[
            "criteria"
        ][0]

    review = heard(case(patch), {"criteria": list(map(truth, patch.task.criteria))})
    assert grades(review) == ["covered" if key in patch.met else "missing" for key in patch.task.criteria]
    assert review.accepted == (patch.kind == "complete")


@of_kind("complete")
def test_the_yes_judge_quotes_well_enough_to_pass_complete_work(patch):
    assert heard(case(patch), lambda prompt, _: json.dumps(yes_judge.answer(prompt))).accepted
