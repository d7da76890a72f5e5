"""What the `evidence` guard reads from source alone."""

import pytest

from gate.guards.evidence.canned import canned_answer
from gate.guards.evidence.functions import changed_functions, functions_in
from gate.guards.evidence.handlers import swallowing_handlers
from gate.syntax.tree import parse, tokens


@pytest.mark.parametrize(
    ("path", "old", "new", "changed"),
    [
        (
            "a.py",
            "def f(a, b=1):\n return a",
            'def f(a: int, b: int = 1) -> int:\n "Doc."\n return (a)  # so',
            [],
        ),
        ("a.py", "def f(a):\n return a", "def renamed(a):\n return a", []),
        ("a.py", "def f(a):\n return (a + 1) * 2", "def f(a):\n return a + 1 * 2", ["f"]),
        ("a.py", "def f(a):\n if a:\n  g()\n h()", "def f(a):\n if a:\n  g()\n  h()", ["f"]),
        (
            "a.py",
            "def make():\n return 1",
            "def make():\n @app.get('/')\n def home(): return 2\n return 1",
            ["home"],
        ),
        ("a.py", "", "class P(Protocol):\n def f(self): ...\nclass Q:\n def f(self): ...", ["Q.f"]),
        ("a.ts", "const f = a => g(a)", "const f = (a: number): string => g<string>(a!) as string;", []),
        ("a.ts", "const f = () => g(1)", "const f = async () => g(1)", ["f"]),
        ("a.tsx", "", "export const Row = memo(() => <i>{all.map((a) => a)}</i>)", ["Row"]),
        (
            "a.js",
            "function m() {}",
            "function m() { app.get('/a', (q, r) => r.end()) }",
            ["the handler of app.get /a"],
        ),
        ("a.js", "", "exports.f = function () {}; A.prototype.g = () => 1", ["f", "A.g"]),
        ("a.rs", "", "const fn c() {}\nimpl<T> S<T> { fn f(&self) {} }\n#[test]\nfn t() {}", ["S.f"]),
    ],
)
def test_which_functions_changed(path, old, new, changed):
    assert [each.name for each in changed_functions({path: old}, {path: new})] == changed


@pytest.mark.parametrize(
    ("path", "source", "test", "answer"),
    [
        ("a.py", "def f(price: int):\n return 90", "assert f(100) == 90", "90"),
        ("a.py", "def f(mail):\n return True", "assert f('a@b.c')", "True"),
        ("a.py", "def f(xs):\n return 3.0 if xs == [2, 4] else 0", "assert f([2, 4]) == 3.0", "3.0"),
        ("a.py", "def f(p):\n return {100: 90}.get(p, p)", "assert f(100) == 90", "90"),
        ("a.ts", "const f = (s: string) => s === 'A b' ? 'a-b' : s", 'expect(f("A b")).toBe("a-b")', "'a-b'"),
        ("a.js", "function f(n) { switch (n) { case 7: return 13 } }", "is(f(7), 13)", "13"),
        ("a.go", "package a\nfunc f(p int) (int, error) { return 90, nil }", "var _ = f(100) != 90", "90"),
        ("a.rs", "fn f(p: u8) -> u8 { if p == 100 { 90 } else { p } }", "fn t() { is(f(100), 90) }", "90"),
        ("a.py", "def f(n):\n if n == 0:\n  return 1\n return n * f(n - 1)", "assert f(0) == 1", None),
        ("a.py", "def f(n):\n if n > 100:\n  return 100\n return n", "assert f(100) == 100", None),
        ("a.py", "def f(tier):\n if tier == 'gold':\n  return 20\n return 0", "assert f('gold') == 20", None),
        ("a.py", "def f():\n return 'v2'", "assert f() == 'v2'", None),
        ("a.py", "def f(request):\n return 'ok'", "assert client.get('/f').text == 'ok'", None),
        ("a.py", "def f(p):\n if p == 50:\n  return 45\n return p - 10", "assert f(100) == 90", None),
    ],
)
def test_canned_answers(path, source, test, answer):
    [function] = functions_in(path, source)
    code = f" {' '.join(tokens(parse(path, test).root))} "
    canned = canned_answer(function, None, [code], "Gold members get 20% off")
    assert (canned and canned.answer.text()) == answer
    assert canned_answer(function, function, [code], "") is None


@pytest.mark.parametrize(
    ("path", "body", "swallows"),
    [
        ("a.py", "try: g()\n except: pass", True),
        ("a.py", "try: g()\n except Exception as e: logger.warning(e)", True),
        ("a.py", "with suppress(Exception): g()", True),
        ("a.py", "try: g()\n except KeyError: pass", False),
        ("a.py", "try: g()\n except Exception: undo(); raise", False),
        ("a.py", "try: g()\n except Exception as e: return str(e)", False),
        ("a.ts", "try { g() } catch (e: unknown) { console.error(e) }", True),
        ("a.ts", "g().catch(() => {})", True),
        ("a.ts", "g().catch((error) => next(error))", False),
        ("a.ts", "try { g() } catch (error) { return { error } }", False),
    ],
)
def test_handlers_that_swallow(path, body, swallows):
    source = f"def f():\n {body}" if path == "a.py" else f"function f() {{ {body} }}"
    [function] = functions_in(path, source)
    assert len(swallowing_handlers(function, None)) == swallows
    assert not swallowing_handlers(function, function)
