import pytest

from gate.gap.counting import Gap, Tally, Task, by_agent, series, tasks_of, wilson, windows
from gate.project.record import Record


def claim(outcome, source="gate", content="one", feature="F1", agent=None, **more):
    body = {"kind": "claim", "at": "", "feature": feature, "source": source, "outcome": outcome}
    return body | {"content": content, "by": {"agent": agent}, "guards": [], "criteria": [], **more}


def declared(content="one", **more):
    return claim("undecided", "declared", content, **more)


def tasks(*bodies):
    return tasks_of(Record(f"{number:03}", body) for number, body in enumerate(bodies))


def lowered(outcome, approval, content="one"):
    return claim(outcome, content=content, guards=[{"level": "block", "digest": "d", "approval": approval}])


@pytest.mark.parametrize(
    ("claims", "outcome", "attempts", "regressions"),
    [
        ([claim("confirmed")], "confirmed", 1, 0),
        ([claim("refuted"), claim("refuted"), claim("confirmed")], "refuted", 3, 0),
        ([claim("undecided"), claim("confirmed")], "undecided", 2, 0),
        ([claim("confirmed"), claim("refuted"), claim("undecided"), claim("refuted")], "confirmed", 1, 1),
        ([declared()], "undecided", 1, 0),
        ([declared(), declared(), claim("refuted"), claim("confirmed", content="two")], "refuted", 2, 0),
        ([declared(), claim("undecided"), claim("confirmed")], "confirmed", 2, 0),
        ([declared(), claim("confirmed", content="two")], "undecided", 2, 0),
        ([declared(None), claim("confirmed")], "undecided", 2, 0),
        ([claim("undecided"), claim("refuted", "manual", None)], "refuted", 2, 0),
        ([claim("refuted"), claim("confirmed", "manual", None)], "refuted", 2, 0),
        ([lowered("refuted", None), lowered("confirmed", "Kim")], "undecided", 2, 0),
        ([lowered("refuted", None), lowered("confirmed", "Kim", "two")], "refuted", 2, 0),
    ],
)
def test_a_task_has_the_outcome_of_its_first_claim(claims, outcome, attempts, regressions):
    [task] = tasks(*claims)
    assert (task.outcome, task.attempts, task.regressions) == (outcome, attempts, regressions)


def test_tasks_are_in_the_order_of_their_first_claims():
    found = tasks({"kind": "start", "feature": "C"}, *(claim("refuted", feature=name) for name in "ABAC"))
    assert [task.id for task in found] == ["A", "B", "C"]


def test_a_task_belongs_to_the_agent_that_first_claimed_it():
    found = tasks(declared(agent="codex"), claim("refuted", agent="cursor"), claim("confirmed", feature="F2"))
    assert by_agent(found) == {"codex": Tally(refuted=1)}


def test_undecided_tasks_count_for_neither_side():
    assert Tally(1, 3, 6).gap == 0.25
    assert (Tally(undecided=2).gap, Tally(undecided=2).interval) == (None, None)


@pytest.mark.parametrize(
    ("hits", "trials", "low", "high"),
    [(0, 10, 0, 0.2775), (3, 10, 0.1078, 0.6032), (10, 10, 0.7225, 1), (1, 1, 0.2065, 1)],
)
def test_the_wilson_interval(hits, trials, low, high):
    assert wilson(hits, trials) == pytest.approx((low, high), abs=1e-4)


def test_windows_and_the_series():
    found = [Task(str(n), outcome) for n, outcome in enumerate(["refuted", "confirmed", "confirmed"])]
    assert windows(found, 2) == (found[1:], found[:1])
    assert [tally.gap for _, tally in series(found, 2)] == [1, 0.5, 0]


@pytest.mark.parametrize(("limit", "too_wide"), [(None, False), (0.2, False), (0.19, True), (0, True)])
def test_the_limit_itself_is_allowed(limit, too_wide):
    found = [Task("", "refuted")] * 2 + [Task("", "confirmed")] * 8
    assert Gap(found, [], 10, limit=limit).too_wide == too_wide
