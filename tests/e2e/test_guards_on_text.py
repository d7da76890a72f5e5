"""The guards that read the change: env-example, progress, secrets, stubs, unwired, and a project's rules."""

import pytest

from tests.support.project import PASSING_MAKEFILE, feature
from tests.support.tokens import GITHUB_TOKEN, NOISE, PRIVATE_KEY

STUB = "def export(rows):\n    raise NotImplementedError\n"


def branch(project, before=None):
    """These features are verified by `true`, which `evidence` would refuse."""
    project.commit({"gate.yaml": "guards: {evidence: off}", **(before or {})}, "Before the work")
    project.git("switch", "--quiet", "--create", "work")
    return project


def claim(project, guard, code=0):
    """What one guard said, as (level, file, line), and its words."""
    found = project.gate("done", "F1", "--json", code=code).json["features"][0]["guards"]
    found = [finding for finding in found if finding["guard"].startswith(guard)]
    return sorted((f["level"], f["file"], f["line"]) for f in found), str(found)


def test_a_new_variable_needs_its_line_in_the_example(project):
    branch(project, {".env.example": "API_URL_OLD=\n# set API_URL later\n", "web/.env.example": "WEB=\n"})
    project.commit(
        {"app.py": "import os\nos.getenv('API_URL')\nos.getenv('WEB')\n", "web/a.ts": "process.env.WEB"}
    )
    found, words = claim(project, "env-example", code=1)
    assert found == [("block", "app.py", 2), ("block", "app.py", 3)]
    assert "reads API_URL, which .env.example does not list" in words
    project.commit({".env.example": "export API_URL=http://localhost\n# WEB=optional\n"})
    assert claim(project, "env-example")[0] == []


def test_ambient_moved_and_test_variables_need_no_line(project):
    branch(project, {".env.example": "", "old.py": "import os\nA = os.environ['UNLISTED']\n"})
    project.commit(
        {
            "old.py": "",
            "new.py": "from os import getenv\n# getenv('NO')\n[getenv('UNLISTED'), getenv('PATH'), getenv('CI')]",
            "base.js": "process.env.GATE_BASE; process.env.SET = 1",
            "tests/helper.py": "import os\nos.getenv('ONLY_IN_TESTS')",
            "job.rb": "ENV['UNSEEN']",
        }
    )
    found, words = claim(project, "env-example")
    assert found == [("note", None, None)]
    assert "did not look at job.rb" in words


def test_without_an_example_any_variable_may_be_read_but_removing_it_warns(project):
    branch(project, {".env.example": "A=\n"}).commit({".env.example": None, "a.js": "process.env.B"})
    assert claim(project, "env-example")[0] == [("warn", ".env.example", None)]


def test_progress_must_mention_the_feature_itself(project):
    branch(project, {"PROGRESS.md": "- F10 is done, and so is F1.2\n"})
    assert claim(project, "progress", code=1)[0] == [("block", "PROGRESS.md", None)]
    project.commit({"PROGRESS.md": "- **F1**: exports\n"})
    assert claim(project, "progress")[0] == []


def test_a_merge_lets_progress_forget_features_that_passed_on_the_base(project):
    project.commit({"PROGRESS.md": "F1\n"})
    project.gate("done", "F1")
    branch(project).commit({"PROGRESS.md": "Cleared for the next release.\n"})
    assert "does not mention" not in project.gate("verify").text


def test_a_secret_blocks_even_after_a_later_commit_removed_it(project):
    branch(project, {".gitattributes": "*.pem -diff\n"})
    leak = project.commit({"naïve dir/a.py": f"x = 1\nTOKEN = '{GITHUB_TOKEN}'\n", "key.pem": PRIVATE_KEY})
    project.commit({"naïve dir/a.py": None, "key.pem": None})
    found, words = claim(project, "secrets", code=1)
    assert found == [("block", "key.pem", 2), ("block", "naïve dir/a.py", 2)]
    assert f"commit {leak[:12]} adds a GitHub token" in words
    assert NOISE[:12] not in words + str(project.records())

    project.git("reset", "--soft", "main")
    project.commit({"b.py": ""})
    assert claim(project, "secrets")[0] == []


def test_a_secret_is_not_echoed_by_a_check_or_another_guard(project):
    branch(project, {"feature_list.json": [feature(), feature("F2", "cat a.py; false")]})
    project.write({"a.py": f"x = 1  # TODO rotate {GITHUB_TOKEN}\n"})
    report = project.gate("try", "F1", "F2", code=1).text
    assert "a.py:1: the working tree adds a GitHub token" in report
    assert "TODO rotate ***" in report
    assert NOISE[:12] not in report


def test_placeholders_and_moved_secrets_pass_and_look_alikes_warn(project):
    branch(project, {"old.txt": GITHUB_TOKEN + "\n"})
    project.commit(
        {
            "old.txt": "gone\n",
            "moved.txt": f"fixture: {GITHUB_TOKEN}\n",
            "README.md": f"AKIA{'IOSFODNN7EXAMPLE'} and ghp_{'x' * 36}\n",
            "settings.ini": f"password = '{NOISE[40:60]}'\n",
        }
    )
    found, words = claim(project, "secrets")
    assert found == [("warn", "settings.ini", 1)]
    assert NOISE[40:60] not in words


def test_a_new_function_that_only_raises_blocks_in_each_language(project):
    stubs = {
        "A.java": 'class A {\n  int f() { throw new UnsupportedOperationException("TODO"); }\n}',
        "a.go": 'package a\nfunc F() { panic("not implemented") }',
        "a.js": "// f\nexport const f = () => { throw new Error('Not implemented') }",
        "a.py": "x = 1\n" + STUB,
        "a.rs": "use b;\nfn f() { todo!() }",
        "a.ts": "class A {\n  f(): void { throw new Error('Method not implemented.') }\n}",
        "b.js": "// routes\napp.get('/a', (req, res) => { throw new Error('TODO') })",
        "c.js": "// module\nexport default function () { throw new Error('TODO') }",
    }
    branch(project).commit(stubs)
    assert claim(project, "stubs", code=1)[0] == [("block", path, 2) for path in stubs]


def test_abstract_moved_and_test_stubs_pass(project):
    branch(project, {"old.py": "# TODO: one day\n" + STUB + "def keep():\n    return f()\n" * 9})
    project.commit(
        {
            "old.py": "def keep():\n    return f()\n" * 9,
            "moved.py": "# TODO: one day\n" + STUB.replace("export", "export_rows"),
            "tests/fakes.py": STUB.replace("export", "fake"),
            "shapes.py": """
                class Drawable(Protocol):
                    def draw(self): ...
                class Shape(ABC):
                    @abstractmethod
                    def area(self):
                        raise NotImplementedError
                class Store:
                    def save(self):
                        raise NotImplementedError
                class Disk(Store):
                    def save(self):
                        return write("TODO: a string is no comment")
            """,
        }
    )
    assert claim(project, "stubs")[0] == []


def test_empty_bodies_todos_and_suppressions_only_warn(project):
    old = "import a  # noqa\n\ndef old():\n    return a.b()\n"
    branch(project, {"a.py": old})
    new = "import b  # noqa\ndef hook():\n    pass\n# TODO: paging\n"
    project.commit(
        {
            "a.py": new + old.replace("return a.b()", "raise NotImplementedError"),
            "narrow.py": "import c  # noqa: F401\nc.d = 1  # type: ignore[attr-defined]\n",
            "narrow.ts": "// eslint-disable-next-line no-console\nconsole.log(1)\n",
            "tests/helper.py": "import c  # noqa\n",
        }
    )
    found = project.gate("done", "F1", "--json").json["features"][0]["guards"]
    (warning,) = (finding for finding in found if finding["guard"] == "stubs")
    assert (warning["level"], warning["file"], warning["line"]) == ("warn", "a.py", 2)
    assert warning["error"].split(";\n") == [
        "hook has an empty body",
        "a.py:7: old now only raises not-implemented",
        "a.py:1: new suppression: # noqa",
        "a.py:4: new TODO: # TODO: paging",
    ]


@pytest.mark.parametrize(("setting", "level", "code"), [("", "warn", 0), (", unwired: block", "block", 1)])
def test_code_that_only_tests_reach_is_unwired(project, setting, level, code):
    branch(
        project, {"gate.yaml": f"guards: {{evidence: off{setting}}}", "app.py": "def run():\n    return 1\n"}
    )
    project.commit(
        {
            "export.py": "class Csv:\n    def rows(self):\n        return q()\n"
            "def export():\n    return Csv().rows()\n",
            "app.py": "from export import export\ndef run():\n    return 1  # export()\n",
            "tests/helper.py": "from export import export\nexport()\n",
        }
    )
    found, words = claim(project, "unwired", code=code)
    assert found == [(level, "export.py", 1), (level, "export.py", 4)][: 1 + code]
    assert "export is not wired in" in words
    assert "app.py imports it but never uses it" in words
    project.commit({"app.py": "from export import export\ndef run():\n    return export()\n"})
    assert claim(project, "unwired")[0] == []


def test_a_route_that_nothing_mounts_is_refused_by_default(project):
    router = "router = APIRouter()\n@router.get('/{0}')\ndef {0}():\n    return load()\n"
    main = "from api import items, users\napp = FastAPI()\napp.include_router(items.router)\n"
    branch(project, {"main.py": main, "api/items.py": router.format("items")})
    project.commit({"api/users.py": router.format("users")})
    found, words = claim(project, "unwired", code=1)
    assert found == [("block", "api/users.py", 3)]
    assert "users is not mounted: nothing outside tests mounts `router` of api/users.py" in words
    project.commit({"main.py": main + "app.include_router(users.router)\n"})
    assert claim(project, "unwired")[0] == []


def test_a_project_in_a_subfolder_answers_for_its_own_code_whatever_the_folder_is_called(repo):
    app = repo.at("e2e/app")
    app.write({"Makefile": PASSING_MAKEFILE, "feature_list.json": [feature()], ".env.example": ""})
    branch(repo).commit({"e2e/app/a.py": STUB + "os.getenv('A')\n", "sibling/b.py": STUB})
    found = claim(app, ("stubs", "unwired", "env-example"), code=1)[0]
    own = [(level, line) for level, file, line in found if file == "e2e/app/a.py"]
    assert own == [("block", 1), ("block", 3), ("warn", 1)]
    assert "sibling" not in str(found)


NO_PRINT = """
    rules:
      - {id: no-print, pattern: 'print\\(', paths: [src, '!src/cli.py'], why: Logs get lost., fix: Use log.}
"""


def test_a_pattern_rule_judges_added_lines_and_survives_its_own_removal(project):
    branch(project, {"gate.yaml": NO_PRINT, "src/a.py": "print('old')\nprint('moves')\n"})
    project.commit(
        {
            "src/a.py": "print('old')\n",
            "src/b.py": "print('moves')\n",
            "src/cli.py": "print(1)",
            "x.py": "print(1)",
        }
    )
    assert claim(project, "rule:")[0] == []
    project.commit({"src/a.py": "print('old')\nprint('new')\n", "gate.yaml": None})
    found, words = claim(project, "rule:no-print", code=1)
    assert found == [("block", "src/a.py", 2)]
    assert "Logs get lost." in words
    assert "Use log." in words
    project.commit({"src/a.py": "print('old')\nlog('new')\n"})
    assert claim(project, "rule:")[0] == []


def test_a_new_command_rule_applies_at_once_when_its_paths_changed(project):
    rules = """
        rules:
          - {id: sql, run: "! grep -rn DROP db", paths: db/*.sql, why: Data gets lost., fix: Rename it.}
          - {id: idle, run: "false", paths: web, why: w, fix: f}
          - {id: mild, run: "false", level: warn, paths: db, why: w, fix: f}
    """
    branch(project).commit({"gate.yaml": rules, "db/a.sql": "DROP TABLE a;\n"})
    report = project.gate("done", "F1", code=1).stdout
    for expected in ("ERROR  [rule:sql]", "db/a.sql:1:DROP TABLE a;", "Data gets lost.", "[rule:mild]"):
        assert expected in report
    project.commit({"db/a.sql": "SELECT 1;\n"})
    assert claim(project, "rule:")[0] == [("warn", None, None)]


@pytest.mark.parametrize("paths", [".", "src/*.{js,py}"])
def test_a_rules_paths_may_be_written_as_for_a_shell(project, paths):
    rule = {"id": "quiet", "pattern": "print", "paths": [paths], "why": "Noise.", "fix": "Log it."}
    project.commit({"gate.yaml": {"rules": [rule]}, "src/a.py": "print(1)\n"})
    assert "breaks rule quiet" in project.gate("done", "F1", code=1).text
