import subprocess
import sys

import pytest

from gate.syntax.comments import comments, without_comments
from gate.syntax.definitions import definitions
from gate.syntax.languages import is_test_path, is_unread_code, language_of
from gate.syntax.lineage import lineage
from gate.syntax.references import references


def named(path, text, name="f"):
    return next(found for found in definitions(path, text) if found.name == name)


def test_paths_are_judged_without_loading_the_parser():
    probe = "import sys, gate.syntax.languages; sys.exit('ast_grep_py' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0


def test_other_languages_are_told_apart_from_prose():
    assert [language_of(path) for path in ("a.tsx", "a.mjs", "a.rb")] == ["typescript", "javascript", None]
    assert [is_unread_code(path) for path in ("a.rb", "a.md", "a.py")] == [True, False, False]


@pytest.mark.parametrize(
    "path",
    ["tests/a.py", "test_a.py", "a/conftest.py", "a.spec.tsx", "a_test.go", "b/ATest.java", "a/tests.rs"],
)
def test_test_paths(path):
    assert is_test_path(path)


@pytest.mark.parametrize("path", ["latest/a.py", "contest.py", "attest.go", "Latest.java", "a/testing.py"])
def test_paths_that_only_sound_like_tests(path):
    assert not is_test_path(path)


@pytest.mark.parametrize(
    ("path", "text", "body"),
    [
        ("a.py", 'def f():\n  """Doc."""\n  raise NotImplementedError', "not_implemented"),
        ("a.py", 'def f(a):\n  del a\n  msg = "soon"\n  raise NotImplementedError(msg)', "not_implemented"),
        ("a.py", 'def f():\n  log.info("x")\n  raise RuntimeError("not yet implemented")', "not_implemented"),
        ("a.py", "def f():\n  raise NotImplementedError\n  return g()", "not_implemented"),
        ("a.py", "def f(a):\n  if a:\n    raise NotImplementedError\n  return g()", "real"),
        ("a.py", 'def f():\n  raise KeyError("todo not found")', "real"),
        ("a.py", "def f():\n  # later\n  pass", "empty"),
        ("a.py", "def f():\n  import http\n  abort(501)", "not_implemented"),
        ("a.py", "def f():\n  assert False, 'not implemented'", "not_implemented"),
        ("a.py", "def f():\n  abort(404)", "real"),
        ("a.py", "def f(): ...", "empty"),
        ("a.py", "def f(): return {'a': [1, None]}", "constant"),
        ("a.py", "def f(): return NotImplemented", "real"),
        ("a.py", "def f(): print('hello')", "real"),
        ("a.py", "def f(a): return f'{a}'", "real"),
        ("a.js", "function f() { throw new Error('Not implemented'); }", "not_implemented"),
        ("a.js", "const f = () => Promise.reject(new Error('TODO'))", "not_implemented"),
        ("a.js", "exports.f = function () { return; }", "empty"),
        ("a.ts", "const f = (): object => ({ok: true})", "constant"),
        ("a.tsx", "const f = () => <b>Hello</b>", "real"),
        ("a.go", 'package a\nfunc f() { panic("unimplemented") }', "not_implemented"),
        (
            "a.go",
            'package a\nfunc f() (int, error) { return 0, errors.New("not implemented") }',
            "not_implemented",
        ),
        ("a.go", 'package a\nfunc f() { panic("unreachable") }', "real"),
        ("a.go", "package a\nfunc f() error { return nil }", "constant"),
        ("a.rs", "fn f(a: u8) -> u8 { let _ = a; todo!() }", "not_implemented"),
        ("a.rs", "fn f() -> Result<(), E> { Ok(()) }", "constant"),
        ("A.java", "class A { void f() { throw new UnsupportedOperationException(); } }", "not_implemented"),
        ("A.java", 'class A { void f() { throw new UnsupportedOperationException("read-only"); } }', "real"),
    ],
)
def test_bodies(path, text, body):
    assert named(path, text).body == body


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "class A(Protocol[T]):\n  def f(self): ..."),
        ("a.py", "class A:\n  @abc.abstractmethod\n  def f(self): raise NotImplementedError"),
        ("a.py", "@overload\ndef f(a: int): ..."),
        ("a.py", "@overload  # type: ignore[override]\ndef f(a: int): ..."),
        ("a.ts", "abstract class A { abstract f(): void }"),
        ("a.ts", "function f(a: string): void;"),
        ("a.go", "package a\ntype I interface { f() }"),
        ("a.rs", "trait T { fn f(&self) {} }"),
        ("A.java", "interface A { default void f() {} }"),
    ],
)
def test_what_needs_no_body_is_no_stub(path, text):
    assert named(path, text).abstract
    assert not named(path, text).is_stub


def test_a_definition_knows_its_place():
    found = named("a.py", "class A(b.B):\n  @route('/')\n  def f(self):\n    return g()\n")
    assert (found.qualified_name, found.kind, found.bases) == ("A.f", "method", ("B",))
    assert (found.start_line, found.line, found.end_line, found.decorators) == (2, 3, 4, ("route('/')",))


def test_references_have_kinds_and_skip_prose():
    text = '"""m.f"""\nfrom m import f  # f()\nf()\napp.add_url_rule("/", f)\nX = {"a": f}\ny = f\ng(f=1)\n'
    found = [(use.line, use.kind) for use in references("a.py", text, "f")]
    assert found == [(2, "import"), (3, "call"), (4, "route"), (5, "registration"), (6, "mention")]


def test_comments_are_found_and_blanked_beside_wide_characters():
    text = 'a = "é # no"  # yes\nb = 1\n'
    assert [comment.text for comment in comments("a.py", text)] == ["# yes"]
    assert without_comments("a.py", text) == 'a = "é # no"       \nb = 1\n'


def test_moved_and_renamed_code_is_not_new_but_a_copy_is():
    before = {"a.py": "def f(x):\n  return x + 1\ndef g(x):\n  return x * 2\n"}
    after = {
        "b.py": "def f(x):\n  return x + 5\ndef h(x):  # was g\n  return x*2\ndef i(x):\n  return x * 2\n"
    }
    assert [found.name for found, earlier in lineage(before, after).items() if earlier is None] == ["i"]


@pytest.mark.parametrize("path", ["a.py", "a.ts", "a.go", "a.rs", "A.java"])
def test_broken_source_defines_nothing(path):
    assert definitions(path, "\udcff ))) = \0 {{{") == ()
