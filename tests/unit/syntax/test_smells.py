import pytest

from gate.syntax.smells import smells

NESTED = "def f(a):\n if a:\n  for b in a:\n   while b:\n    %s\n"
EFFECT = "useEffect(() => {\n  const id = setInterval(() => { return tick() }, delay)\n  %s\n}, [])"
IMPORTED = {"jobs.py": "async def send(): ...", "jobs.ts": "export const send = async () => {}"}


@pytest.mark.parametrize(
    ("path", "text", "kind", "line"),
    [
        ("a.py", "async def g(): ...\ndef f():\n  g()", "unhandled-async", 3),
        ("a.py", "from jobs import send\nsend()", "unhandled-async", 2),
        ("a.ts", "import {send} from './jobs'\nsend()", "unhandled-async", 2),
        ("a.js", "fetch(url).then(show)", "unhandled-async", 1),
        ("a.py", "def f(a):\n  return a * 86400 + 7", "magic-number", 2),
        ("a.ts", "function f(a) { const b = a * 3.14 }", "magic-number", 1),
        ("a.go", "package a\nfunc f() { wait(-30) }", "magic-number", 2),
        ("a.tsx", "const a = <b style={{margin: 8}} />", "inline-style", 1),
        ("a.html", '<p>\n<b style="color: red">', "inline-style", 2),
        ("a.py", NESTED % "if b:\n     if a: g()", "deep-nesting", 5),
        ("a.jsx", EFFECT % "", "effect-cleanup", 1),
    ],
)
def test_each_fault_is_found_once_at_its_line(path, text, kind, line):
    assert [(smell.kind, smell.line) for smell in smells(path, IMPORTED | {path: text})] == [(kind, line)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "async def g(): ...\nasync def f():\n  await g()\n  other.g()\n  run(g())"),
        ("a.js", "fetch(url).then(show).catch(log); void fetch(url); const p = fetch(url)"),
        ("a.py", "DAY = 24 * 3600\ndef f(a, n=5):\n  get(timeout=30)\n  abort(404)\n  return a[3] + 1"),
        ("a.ts", "const limit = 5 * 60; res.status(201)"),
        ("a.tsx", "const a = <b style={styles.title} />"),
        ("a.py", NESTED % "g()"),
        ("a.js", "if (a) {} else if (b) {} else if (c) {} else if (d) { if (e) {} }"),
        ("a.go", "package a\nfunc f() { if a {} else if b {} else if c {} else if d {} }"),
        ("a.jsx", EFFECT % "return () => clearInterval(id)"),
        ("a.jsx", "useEffect(() => { setTitle(name) }, [name])"),
    ],
)
def test_sound_code_costs_nothing(path, text):
    assert smells(path, {path: text}) == []
