from gate.guards.rules.files import CommitFiles
from gate.guards.rules.scripts import Scripts, Use, Way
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
    assert Scripts(CommitFiles(Git(repo.root), head)).called_by("make check", "") == set(called)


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
    scripts = Scripts(CommitFiles(Git(repo.root), head), added=["mk/z.mk", "local.cfg", "checks/new.sh"])
    assert scripts.called_by("make check", "") == {*called, "mk/z.mk", "local.cfg"}


def test_only_the_tasks_that_a_command_reaches_are_followed(repo):
    makefile = """
        GOLDEN := golden/sum.txt
        prove: build
        \t@sh qa/sums | diff - $(GOLDEN)
        build:
        \tnpm run bundle
        deploy:
        \tsh deploy.sh
    """
    scripts = {"prebundle": "node clean.js", "bundle": "true", "publish": "node publish.js"}
    files = {
        "Makefile": makefile,
        "package.json": {"scripts": scripts},
        "qa/sums": '. "${0%/*}/lib.sh"\nsum="$(cat rates.csv | python calc.py orders.csv)"\n',
    }
    names = [
        "qa/lib.sh",
        "calc.py",
        "orders.csv",
        "rates.csv",
        "golden/sum.txt",
        "deploy.sh",
        "clean.js",
        "publish.js",
    ]
    head = repo.commit(files | dict.fromkeys(names, ""))
    assert Scripts(CommitFiles(Git(repo.root), head)).used_by(["make prove"], "").files == {
        "Makefile": Use(Way.RULES, None),
        "package.json": Use(Way.RULES, None),
        "clean.js": Use(Way.RUN, None),
        "qa/sums": Use(Way.RUN, None),
        "qa/lib.sh": Use(Way.SOURCED, "qa/sums"),
        "calc.py": Use(Way.RUN, "qa/sums"),
        "orders.csv": Use(Way.INPUT, "qa/sums"),
        "rates.csv": Use(Way.INPUT, "qa/sums"),
        "golden/sum.txt": Use(Way.COMPARED, None),
    }
