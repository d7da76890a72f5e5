import pytest

from gate.guards.contract.changes import compare
from gate.project.criterion import Criterion
from gate.project.feature import Contract

LIMIT = {"id": "C1", "text": "The sixth login gets 429", "url": "/login", "repeat": 6, "status": 429}
LOOKS = {"id": "C2", "text": "Looks right", "checker": "human", "checklist": ["dark"], "weight": 2}


def contract(criteria=(LIMIT, LOOKS), **changes):
    fields = {"behavior": "Users log in.", "verification": ("pytest -q",), "services": ("db",)} | changes
    return Contract(criteria=tuple(Criterion.from_entry(c, n) for n, c in enumerate(criteria, 1)), **fields)


@pytest.mark.parametrize(
    ("new", "what"),
    [
        (contract(behavior="Some users log in."), "reworded"),
        (contract(services=()), "no longer has to use db"),
        (contract(kind="docs"), "kind went from feature to docs"),
        (contract([LOOKS]), "C1 was removed"),
        (contract([LIMIT | {"required": False}, LOOKS]), "no longer required"),
        (contract([LIMIT | {"text": "Logins are limited"}, LOOKS]), "C1 was reworded"),
        (contract([LIMIT | {"checker": "behavior"}, LOOKS]), "from http to behavior"),
        (contract([LIMIT, LOOKS | {"weight": 1}]), "weighs less"),
        (contract([LIMIT, LOOKS | {"alternatives": ["or not"]}]), "more alternatives"),
        (contract([LIMIT, LOOKS | {"checklist": []}]), "changed checklist"),
    ],
)
def test_reductions_are_named(new, what):
    [reduction] = compare(contract(), new).reductions
    assert what in reduction.what


@pytest.mark.parametrize(
    ("behavior", "extended"),
    [("Logins count. The limit is 10.", True), ("The limit is 1000", False), ("The limit is 10.5", False)],
)
def test_a_behaviour_is_extended_only_if_its_words_all_stay(behavior, extended):
    change = compare(contract(behavior="The limit is 10"), contract(behavior=behavior))
    assert (change.extended, not change.reductions) == (extended, extended)


@pytest.mark.parametrize(
    "new",
    [
        contract(behavior="Users  log in."),
        contract(verification=("pytest -q", "npm test", "manual: try it")),
        contract(services=("mail", "db")),
        contract(kind="fix"),
        contract([{"id": "C0", "path": "README.md"}, LIMIT, LOOKS]),
        contract([LIMIT, LOOKS | {"weight": 3, "checklist": ["light", "dark"]}]),
    ],
)
def test_adding_is_free(new):
    assert compare(contract(), new) == ([], False, [], False)


def test_what_is_checked_another_way_is_run_again():
    change = compare(
        contract(), contract([LIMIT | {"status": 200}, LOOKS], verification=("./fake", "pytest -q"))
    )
    assert change.reductions == []
    assert change.commands_changed
    assert [criterion.options["status"] for criterion in change.rechecked] == [429]


def test_a_command_may_take_the_place_of_prose_but_not_of_a_manual_check():
    assert compare(contract(verification=("Open the page and log in",)), contract()).reductions == []
    assert len(compare(contract(verification=("manual",)), contract()).reductions) == 1
    assert len(compare(contract(acceptance=("Errors are shown",)), contract()).reductions) == 1


def test_words_may_be_added_in_a_language_without_spaces():
    assert compare(contract(behavior="导出笔记。"), contract(behavior="导出笔记并排序。")).extended
