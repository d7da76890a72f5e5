"""Real test runners, for the tests of what the gate reads from them."""

from tests.support.needs import need, need_program
from tests.support.project import ROOT

NODE_MODULES = ROOT / "tests" / "node" / "node_modules"
CARGO_TOML = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n'


def need_node_runners(project):
    """Puts Jest, Vitest, Mocha and Playwright within reach of the project and of its checkouts."""
    need_program("node")
    need(NODE_MODULES.is_dir(), "`npm ci` in tests/node")
    project.env["PATH"] = f"{NODE_MODULES / '.bin'}:{project.env['PATH']}"
    project.env["NODE_PATH"] = str(NODE_MODULES)
