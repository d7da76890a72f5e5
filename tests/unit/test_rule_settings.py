import json
import tomllib

import pytest

from gate.guards.rules.restoring import with_old_settings
from gate.guards.rules.settings import extended_by, settings_in


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Cargo.toml", "[workspace.lints.rust]\nunused = 'allow'\n"),
        (".cargo/config.toml", "[build]\nrustflags = ['-Awarnings']\n"),
        (".npmrc", "script-shell=/bin/true\n"),
        ("eslint-suppressions.json", "{}"),
    ],
)
def test_these_decide_what_passes(path, text):
    assert settings_in(path, text) != settings_in(path, None)


def test_settings_reach_into_what_they_extend_but_not_into_the_product():
    assert "config/base.json" in extended_by("web/tsconfig.json", '{"extends": ["../config/base"]}')
    assert "base.toml" in extended_by("ruff.toml", "extend = 'base.toml'")
    found = extended_by("eslint.config.js", "import a from './lint/rules.js'\nrequire('./src/api.js')")
    assert "lint/rules.js" in found and "src/api.js" not in found


@pytest.mark.parametrize(
    ("path", "needs", "rules"),
    [("pyproject.toml", "project", "tool.ruff"), ("Cargo.toml", "dependencies", "lints")],
)
def test_old_rules_get_the_new_dependencies(path, needs, rules):
    manifest = f"[{needs}]\na = {{}}\n[{rules}]\nb = {{}}".format
    assert tomllib.loads(with_old_settings(path, manifest(1, 1), manifest(2, 2))) == tomllib.loads(
        manifest(2, 1)
    )


def test_old_strictness_gets_the_new_platform():
    old = '{"compilerOptions": {"strict": true, "lib": ["es5"], // why\n}, "include": ["src/**/*"]}'
    new = '{"compilerOptions": {"lib": ["es2022"]}}'
    assert json.loads(with_old_settings("tsconfig.json", old, new)) == {
        "compilerOptions": {"strict": True, "lib": ["es2022"]},
        "include": ["src/**/*"],
    }
