import pytest

from gate.guards.moves import followed

MOVED = {"app/tests/test_a.py": "app/tests/test_b.py", "app/e2e": "app/tests/e2e", "app/x.py": "app/x;y.py"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pytest ./tests/test_a.py::test_one", "pytest ./tests/test_b.py::test_one"),
        ("python -m unittest tests.test_a.Case", "python -m unittest tests.test_b.Case"),
        (
            "e2e:\n\tpytest e2e/ e2e.py e2e-slow other/e2e",
            "e2e:\n\tpytest tests/e2e/ e2e.py e2e-slow other/e2e",
        ),
        ("python x.py", "python x.py"),
    ],
)
def test_only_whole_paths_follow_a_move(old, new):
    assert followed(old, MOVED, "app") == new
