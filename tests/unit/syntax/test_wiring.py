import pytest

from gate.syntax.lineage import lineage
from gate.syntax.wiring import Wiring

NEW = "def f():\n  return g()\n"
OLD = "def run():\n  return 1\n"
BLUEPRINT = "bp = Blueprint('a', __name__)\n@bp.get('/')\ndef f():\n  return g()\n"
ROUTER = "const r = express.Router()\nfunction f() { g() }\nr.get(\n  '/', f)\nmodule.exports = r\n"


def reach(after, name="f"):
    """Files whose names start with `old` were there before, with one function: `run`."""
    was = {"py": OLD, "js": "function run() {}", "go": "package a\nfunc run() {}", "rs": "fn run() {}"}
    before = {path: was[path.rpartition(".")[2]] for path in after if path.startswith("old")}
    new = [found for found, earlier in lineage(before, after).items() if earlier is None]
    return Wiring(after, new, after.keys() - before.keys()).reach(next(d for d in new if d.name == name))


WIRED = {
    "called": {"m.py": NEW, "old.py": "from m import f\ndef run():\n  f()"},
    "through new code": {"m.py": NEW + "def h():\n  f()", "old.py": "import m\ndef run():\n  m.h()"},
    "alias": {"m.py": NEW, "old.py": "from m import f as k\ndef run():\n  k()"},
    "table": {"old.py": OLD + NEW + "T = {'a': f}\n", "main.py": "from old import T\nprint(T)"},
    "route": {"old.py": OLD + "@app.get('/')\n" + NEW},
    "blueprint": {"m.py": BLUEPRINT, "old.py": "from m import bp\napp.register_blueprint(bp)"},
    "script": {"m.py": NEW + "if __name__ == '__main__':\n  f()"},
    "console script": {"m.py": NEW, "pyproject.toml": 'tool = "m:f"'},
    "dotted path": {"m.py": NEW, "old.py": "register('m.f')"},
    "override": {"old.py": "class H(http.Handler):\n  def f(self):\n    g()\ndef run():\n  serve(H)"},
    "library": {"lib/m.py": NEW, "lib/__init__.py": "from .m import f\n__all__ = ['f']"},
    "star export": {"src/m.ts": "export function f() { g() }", "src/index.ts": "export * from './m'"},
    "listed export": {"src/m.ts": "export function f() { g() }", "package.json": '{"exports": {"./m": "x"}}'},
    "default export": {
        "m.js": "export default function f() { g() }",
        "old.js": "import k from './m.js'\nk()",
    },
    "require": {"m.js": "exports.f = () => g()", "old.js": "const {f: k} = require('./m')\nk()"},
    "router": {"m.js": ROUTER, "old.js": "app.use(require('./m'))"},
    "jsx": {"m.jsx": "export const f = () => g()", "old.js": "import {f} from './m'\nrender(<a b={f}/>)"},
    "plugin": {"plugins/m.py": NEW, "old.py": "def run(n):\n  import_module(f'app.plugins.{n}')"},
    "renamed export": {"m.js": "function f() { g() }\nexports.k = f", "old.js": "require('./m').k()"},
    "go": {"m.go": "package a\nfunc f() { g() }\nfunc main() { f() }"},
    "rust macro": {"old.rs": 'fn f() { g() }\nfn run() { println!("{}", f()); }'},
    "computed method name": {
        "old.py": "class A:\n  def do_f(self):\n    f()\n" + NEW + "getattr(A(), 'do_' + verb)()"
    },
    "self-registering class": {
        "old.py": "class B: ...\nclass A(B):\n  def f(self): g()\nB.__subclasses__()[0]().f()"
    },
    "hoisted": {"old.js": "function f() { g() }\nfunction run() { return h();\nfunction h() { f() } }"},
    "after a conditional return": {"old.js": "function f() { g() }\nfunction run() { if (a) return; f() }"},
    "else of a false branch": {"old.py": NEW + "def run():\n  if False:\n    pass\n  else:\n    f()"},
    "java": {
        "A.java": "class A { void f() { g(); }\n public static void main(String[] a) { new A().f(); } }"
    },
    "spring": {"A.java": '@RestController class A { @GetMapping("/") void f() { g(); } }'},
}
UNWIRED = {
    "nothing refers to it": {"m.py": NEW, "old.py": "# f()\ndef run(f):\n  'f'\n  return f", "a.md": "f()"},
    "only tests refer to it": {"m.py": NEW, "test_m.py": "from m import f\ndef test():\n  f()"},
    "old.py imports it but never uses it": {"m.py": NEW, "old.py": "from m import f\n" + OLD},
    "old.js imports it": {
        "m.js": "function f() { g() }\nmodule.exports = {f}",
        "old.js": "const {f} = require('./m')",
    },
    "through h, which nothing": {"m.py": "def f():\n  h()\ndef h():\n  f()"},
    "registered through bp": {"m.py": BLUEPRINT, "old.py": "from m import bp\n" + OLD},
    "registered in m.py": {"m.py": "from old import app\n@app.get('/')\n" + NEW},
    "used only through r": {"m.js": ROUTER, "old.js": "const r = require('./m')"},
    "nothing refers": {"m.py": "@lru_cache\n" + NEW, "n.py": NEW, "old.py": "from n import f\nf()"},
    "only tests": {"m.rs": "pub fn f() { g() }\n#[cfg(test)]\nmod t { #[test] fn a() { f(); } }"},
    "refers to it": {"old.py": "class A:\n  def f(self):\n    self.f()\ndef run():\n  A()"},
    "only through A": {"m.py": "class A:\n  def f(self):\n    g()", "old.py": "def run(b):\n  b.f()"},
    "tests refer": {
        "m.go": "package a\nfunc (s *S) f() { g() }",
        "m_test.go": "package a\nfunc T() { s.f() }",
    },
}


@pytest.mark.parametrize("case", WIRED)
def test_wired(case):
    found = reach(WIRED[case])
    assert found.wired, found.reason


@pytest.mark.parametrize("reason", UNWIRED)
def test_unwired(reason):
    found = reach(UNWIRED[reason])
    assert not found.wired
    assert reason in found.reason


@pytest.mark.parametrize(
    ("suffix", "use"),
    [
        ("py", "if False:\n    f()"),
        ("py", "if True:\n    pass\n  else:\n    f()"),
        ("py", "while False and a:\n    f()"),
        ("py", "return 1\n  f()"),
        ("py", "raise E\n  f()"),
        ("py", "_ = f"),
        ("js", "if (0) f()"),
        ("js", "false && f()"),
        ("js", "return false ? f() : 1"),
        ("js", "void f;"),
        ("go", "if false { f() }"),
        ("go", "return\n f()"),
        ("go", "_ = f"),
        ("rs", "if false { f(); }"),
        ("rs", "return; f();"),
    ],
)
def test_a_use_that_cannot_run_is_no_wiring(suffix, use):
    around = {
        "py": NEW + "def run():\n  %s\n",
        "js": "function f() { g() }\nfunction run() { %s }",
        "go": "package a\nfunc f() { g() }\nfunc run() { %s }",
        "rs": "fn f() { g() }\nfn run() { %s }",
    }[suffix]
    assert reach({f"old.{suffix}": around % "f()"}).wired
    assert not reach({f"old.{suffix}": around % use}).wired


def test_the_links_lead_from_the_definition_to_old_code():
    links = reach(WIRED["through new code"]).links
    assert [(link.path, link.line, link.kind) for link in links] == [
        ("m.py", 4, "call"),
        ("old.py", 3, "call"),
    ]
