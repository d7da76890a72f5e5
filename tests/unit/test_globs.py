import pytest

from gate.system.globs import matches


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("*.py", "a/b.py", "a/b.pyc"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("src/**/*.py", "src/a.py", "lib/src/a.py"),
        ("src/**", "src/a/b", "src2/a"),
        ("docs/", "web/docs/a.md", "docs.md"),
        ("./a[0-9].txt", "a1.txt", "b/a1.txt"),
        ("[z-ab]", "b", "m"),
        ("[!a]", "b", "a"),
        ("[^a]", "b", "a"),
        ("a[", "a[", "a"),
        ("a+(b", "a+(b", "aa(b"),
    ],
)
def test_patterns_read_as_in_gitignore(pattern, inside, outside):
    assert matches(inside, [pattern])
    assert not matches(outside, [pattern])
