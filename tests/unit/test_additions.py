"""Which edits to a test file can change what its old tests do."""

import pytest

from gate.guards.tests_kept.additions import disturbs_old_tests

PYTHON = "from calc import add\nLIMIT = 3\nclass TestAdd:\n    def test_add(self):\n        assert add(1, 2) == LIMIT\n"
SCRIPT = "import {add} from './calc'\ndescribe('calc', () => {\n  it('adds', () => { expect(add(1, 2)).toBe(3) })\n})\n"
GO = 'package calc\nimport "testing"\nfunc TestAdd(t *testing.T) { t.Fail() }\n'
RUST = "use calc::add;\n#[test]\nfn adds() { assert_eq!(add(1, 2), 3); }\n"
NEW_TEST = "def test_half(cart):\n    assert half(2) == 1\n"


def disturbs(suffix, old, new):
    return disturbs_old_tests(f"test_a.{suffix}", old, new, {"half", "cart", "add"}, lambda _: False)


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", PYTHON, f"# Sums.\n{PYTHON}{NEW_TEST}"),
        ("py", PYTHON, PYTHON.replace("import add", "import add, half") + NEW_TEST),
        ("py", PYTHON, f"from calc import half\n{PYTHON}class TestHalf:\n    def test_it(self): half(2)\n"),
        ("py", PYTHON, f"import pytest\n{PYTHON}@pytest.fixture\ndef cart(): return []\n{NEW_TEST}"),
        ("py", PYTHON, f"{PYTHON}    @slow\n    def test_more(self):\n        assert add(0, 0) == 0\n"),
        ("js", SCRIPT, SCRIPT.replace("{add}", "{add, half}") + "it('halves', () => { half(2) })\n"),
        ("js", SCRIPT, SCRIPT.replace("  it(", "  it('halves', () => { half(2) });\n  it(")),
        ("go", GO, f"{GO}func TestHalf(t *testing.T) {{ t.Fail() }}\n"),
        ("rs", RUST, f"{RUST}#[test]\nfn halves() {{ assert_eq!(half(2), 1); }}\n"),
    ],
)
def test_new_tests_and_what_only_they_use_disturb_nothing(suffix, old, new):
    assert not disturbs(suffix, old, new)


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", PYTHON, PYTHON.replace("LIMIT = 3", "LIMIT = 4")),
        ("py", PYTHON, f"{PYTHON}LIMIT = 4\n"),
        ("py", PYTHON, f"{PYTHON}from fakes import add\n"),
        ("py", PYTHON, f"import patches\n{PYTHON}"),
        ("py", PYTHON, f"{PYTHON}pytestmark = slow\n"),
        ("py", PYTHON, f"{PYTHON}@fixture(autouse=True)\ndef cart(): patch()\n{NEW_TEST}"),
        ("py", PYTHON, PYTHON.replace("class", "@skip\nclass")),
        ("py", PYTHON, f"{PYTHON}    def setup_method(self): patch()\n"),
        ("js", SCRIPT, f"vi.mock('./calc')\n{SCRIPT}"),
        ("js", SCRIPT, f"{SCRIPT}it.only('halves', () => {{ half(2) }})\n"),
        ("go", GO, f"//go:build slow\n\n{GO}"),
        ("txt", "3", "4"),
    ],
)
def test_anything_else_may(suffix, old, new):
    assert disturbs(suffix, old, new)
