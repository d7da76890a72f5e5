from gate.guards.rules.scripts import Scripts
from gate.system.git import Git


def test_what_a_command_runs_is_told_from_what_it_checks(repo):
    makefile = """
        PY := python3
        include mk/lint.mk
        check:
        \t@$(PY) tools/audit.py app.py
        \tcd web && npm test
        \t$(MAKE) -C lib check
        \tpython -m py_compile app.py; ruff check app.py  # ./unused.sh
        \tpython tests/test_app.py
    """
    called = {
        "Makefile": makefile,
        "mk/lint.mk": "lint:\n\t./scripts/lint.sh\n",
        "scripts/lint.sh": '. "$(dirname "$0")/common.sh"\n',
        "scripts/common.sh": "",
        "tools/audit.py": "",
        "web/package.json": {"scripts": {"test": "node run.js && eslint src/main.js"}},
        "web/run.js": "",
        "lib/Makefile": "",
    }
    head = repo.commit(
        called | dict.fromkeys(["app.py", "unused.sh", "web/src/main.js", "tests/test_app.py"], "")
    )
    assert Scripts(Git(repo.root), head).called_by("make check", "") == set(called)


def test_globs_wrappers_workspaces_and_named_settings_are_followed(repo):
    makefile = """
        DIR := ci
        LINT := $(DIR)/a.sh
        include $(wildcard mk/*.mk)
        -include local.cfg
        check:
        \tbash -eo pipefail $(LINT) && bash -c './ci/b.sh'
        \tfor each in checks/*.sh; do sh $$each; done
        \tgit ls-files | xargs -r python ci/all.py
        \truff check --config=ci/lint.toml . && serve --config app.toml
        \tnpm test --workspaces
    """
    called = {
        "Makefile": makefile,
        "ci/all.py": "run(['sh', 'ci/c.sh'])",
        "web/package.json": {"scripts": {"test": "sh run.sh"}},
    } | dict.fromkeys(
        ["mk/a.mk", "ci/a.sh", "ci/b.sh", "ci/c.sh", "checks/a.sh", "ci/lint.toml", "web/run.sh"], ""
    )
    head = repo.commit(called | dict.fromkeys(["app.toml", "checks/more/b.sh"], ""))
    scripts = Scripts(Git(repo.root), head, added=["mk/z.mk", "local.cfg", "checks/new.sh"])
    assert scripts.called_by("make check", "") == {*called, "mk/z.mk", "local.cfg"}
