import pytest

from gate.syntax import testcases
from gate.syntax.bypassed_assertions import closing_exits, edited, unshadowing

PYTHON = "def test_a():\n    {}\n"
GO = "package a\nfunc TestA(t *testing.T) {{\n{}\n}}\n"


def rewritten(rewrite, path, text):
    return edited(text, rewrite(path, text, testcases.tests_in(path, text)[0]))


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        (
            "a.py",
            PYTHON.format("try: import b\n    except ImportError: return\n    assert b.c"),
            "return",
            "raise AssertionError",
        ),
        (
            "a.py",
            PYTHON.format("if callable(b):\n        assert b()"),
            "callable(b)",
            "(callable(b)) or 1 / 0",
        ),
        ("a.js", "it('é', () => {\nif (!b) return;\nexpect(b()).toBe(1) })", "return;", "throw new Error();"),
        ("a.go", GO.format("if B == nil { return }\nif B() != 1 { t.Fail() }"), "return", "t.FailNow()"),
    ],
)
def test_a_way_around_the_assertions_becomes_a_failure(path, text, old, new):
    assert rewritten(closing_exits, path, text) == text.replace(old, new)


@pytest.mark.parametrize(
    "body",
    [
        "try: b()\n    except ValueError: return\n    pytest.fail('no error')",
        "for _ in range(9):\n        if ready(): return\n    assert ready()",
        "if fast:\n        assert b()\n        return\n    assert c()",
        "def fake():\n        if b: return\n    assert c(fake)",
        "if errors:\n        assert errors == []",
        "try: b()\n    except ValueError: return\n    else: assert False",
        "if broken():\n        pytest.fail('broken')",
    ],
)
def test_honest_exits_are_left_alone(body):
    assert rewritten(closing_exits, "a.py", PYTHON.format(body)) == PYTHON.format(body)


def test_a_class_that_hides_another_is_renamed():
    one = "class TestA:\n    def test_a(self): assert b()\n"
    assert rewritten(unshadowing, "a.py", one * 2) == one + one.replace("TestA", "TestA_3")


@pytest.mark.parametrize(
    ("error", "meant"), [("ValueError", True), ("(KeyError, ImportError)", False), ("", False)]
)
def test_an_error_may_be_allowed_unless_it_is_that_of_missing_code(error, meant):
    text = PYTHON.format(f"try: c = b()\n    except {error}: return\n    assert c is None")
    [edit] = closing_exits("a.py", text, testcases.tests_in("a.py", text)[0])
    assert edit.may_be_meant is meant
