import pytest

from gate.system.globs import in_scope, matches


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
        ("*.{sql,lock}", "db/a.sql", "a.{sql,lock}"),
        ("{src/{a, b},lib}/*.py", "src/b/c.py", "src/c.py"),
        ("{Makefile,src/a}", "web/Makefile", "web/src/a"),
        ("{{name}}/a", "{{name}}/a", "name/a"),
        (".", "a/.b", "../a"),
        ("./", "a", "../a"),
        ("src/./", "src/a", "lib/a"),
        ("a[", "a[", "a"),
        ("a+(b", "a+(b", "aa(b"),
    ],
)
def test_patterns_read_as_in_gitignore(pattern, inside, outside):
    assert matches(inside, [pattern])
    assert not matches(outside, [pattern])


def test_exceptions_alone_narrow_a_scope_but_match_nothing():
    patterns = ["src", "!*.{md,txt}"]
    assert matches("src/a.py", patterns) and not matches("src/a.md", patterns)
    assert in_scope("lib/a.py", patterns[1:]) and not in_scope("lib/a.md", patterns[1:])
    assert not in_scope("lib/a.py", patterns)
    assert not matches("lib/a.py", patterns[1:]) and not matches("a", [""])
