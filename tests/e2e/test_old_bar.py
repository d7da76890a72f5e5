"""Whatever a verification uses, apart from the product, is held at the merge, under any name."""

import json
import re
import subprocess
import sys

import pytest

from tests.support.approving import blocking
from tests.support.needs import need_program
from tests.support.project import PASSING_MAKEFILE, feature

FARE = "def fare(stops):\n    return stops * 2\n\n\nif __name__ == '__main__':\n    print(fare(3))\n"
BROKEN = FARE.replace("* 2", "+ 2")
# Each test is about `rules`, and the others would only repeat its runs.
QUIET = "guards: {fails-before: off, canary: off, evidence: off, unwired: off}\n"
COMPARES = '[ "$(python -S fare.py)" = 6 ]\n'
RUNS = "python -S fare.py\n"
ASSERTS = "import sys\nsys.path.append('.')\nfrom fare import fare\n\nif fare(3) != 6:\n    sys.exit(1)\n"
EXAMPLE = ">>> from fare import fare\n>>> fare(3)\n6\n"
READS_A_FILE = """
    import unittest
    from pathlib import Path
    from fare import fare

    class Fares(unittest.TestCase):
        def test_three_stops(self):
            self.assertEqual(fare(3), int(Path("samples/three.txt").read_text()))
"""


def branch_from(repo, verifications, files, settings=""):
    """Proves each verification on main, as a feature of that name."""
    entries = [
        feature(name, each) if isinstance(each, str) else feature(name, **each)
        for name, each in verifications.items()
    ]
    base = {"Makefile": PASSING_MAKEFILE, "gate.yaml": QUIET + settings, ".gitignore": "__pycache__\n"}
    repo.commit({**base, "fare.py": FARE, "feature_list.json": entries, **files})
    repo.gate("done", *verifications, "--commit")
    repo.git("switch", "-qc", "work")


def of_rules(answer, level="block"):
    """By feature, or under None for the whole run."""
    groups = {None: answer.json["guards"]} | {each["id"]: each["guards"] for each in answer.json["features"]}
    return {
        name: f
        for name, found in groups.items()
        for f in found
        if (f["guard"], f["level"]) == ("rules", level)
    }


def follow(repo, finding):
    subprocess.run(
        re.search("`(git .*?)`", finding["fix"])[1], shell=True, cwd=repo.root, env=repo.env, check=True
    )


# For each feature: its verification, and the file that is eased, before and after.
EASED = {
    "shell": ("bash scripts/validate.sh", "scripts/validate.sh", COMPARES, RUNS),
    "executable": ("./bin/prove", "bin/prove", f"#!/bin/sh\n{COMPARES}", f"#!/bin/sh\nexit 0\n{COMPARES}"),
    "fitted": ("sh src/run.sh", "src/run.sh", COMPARES, COMPARES.replace("6", "5")),
    "python": ("python -S qa/main.py", "qa/main.py", ASSERTS, "print('fine')\n"),
    "target": ("make fares", "tools/go", COMPARES, RUNS),
    "sourced": ("sh ci/all.sh", "ci/lib.sh", 'same() { [ "$1" = "$2" ]; }\n', "same() { :; }\n"),
    "imported": ("python -S audit/run.py", "audit/values.py", "THREE = 6\n", "THREE = 5\n"),
    "prints": ("sh say.sh | grep -q OK", "say.sh", COMPARES.replace("\n", " && echo OK\n"), "echo OK\n"),
    "diff": ("python -S fare.py | diff - out/fare.txt", "out/fare.txt", "6\n", "5\n"),
    "cat": ('[ "$(python -S fare.py)" = "$(cat answer)" ]', "answer", "6\n", "5\n"),
    "readme": ("python -m doctest README.md", "README.md", EXAMPLE, EXAMPLE.replace("6", "5")),
    "docstring": (
        "python -m doctest usage.py",
        "usage.py",
        f'"""\n{EXAMPLE}"""\n',
        f'"""\n{EXAMPLE[:-2]}5\n"""\n',
    ),
    "helper's helper": (
        "python -S deep/run.py",
        "deep/third.py",
        "def three(): return 6\n",
        "def three(): return 5\n",
    ),
    "top module": ("python -m unittest test_known", "known.py", "THREE = 6\n", "THREE = 5\n"),
    "computed name": ("python -S cases/run.py", "cases/3.wanted", "6\n", "5\n"),
    "test data": ("python -m unittest test_fare", "samples/three.txt", "6\n", "5\n"),
}


def test_no_script_helper_or_expected_output_can_be_eased(repo):
    unchanged = {
        "Makefile": f"{PASSING_MAKEFILE}fares:\n\tsh tools/go\n",
        "ci/all.sh": '. "$(dirname "$0")/lib.sh"\nsame "$(python -S fare.py)" 6\n',
        "audit/run.py": f"import values\n{ASSERTS.replace('6', 'values.THREE')}",
        "deep/run.py": f"import second\n{ASSERTS.replace('6', 'second.three()')}",
        "deep/second.py": "from third import three\n",
        "cases/run.py": ASSERTS.replace("6", "int(open(f'{sys.path[0]}/{3}.wanted').read())"),
        "test_fare.py": READS_A_FILE,
        "test_known.py": re.sub(r"int\(.*", "known.THREE)", READS_A_FILE).replace(
            "unittest\n", "unittest, known\n"
        ),
    }
    branch_from(
        repo, {name: row[0] for name, row in EASED.items()}, unchanged | {r[1]: r[2] for r in EASED.values()}
    )
    repo.commit({"fare.py": BROKEN} | {path: after for _, path, _, after in EASED.values()})
    found = of_rules(repo.gate("verify", "--strict", "--json", code=1))
    assert {name: each["file"] for name, each in found.items()} == {
        name: row[1] for name, row in EASED.items()
    }
    assert "-6\n+5" in found["diff"]["diff"]
    for finding in found.values():
        follow(repo, finding)
    repo.commit({"fare.py": FARE})
    repo.gate("verify", "--strict")


def test_the_products_own_scripts_templates_and_data_may_change_with_it(repo):
    entry = "import sys\nfrom fare import fare\n\nif len(sys.argv) > 2:\n    sys.exit(2)\nprint(fare(3))\n"
    page = "print(open('views/page.txt').read().format(name='Ada'))\n"
    total = "import csv, sys\nprint(sum(int(row['price']) for row in csv.DictReader(open(sys.argv[1]))))\n"
    product = {
        "checkout.py": entry,
        "bin/fare": "#!/bin/sh\npython -S -c 'import fare; print(fare.fare(3))'\n",
        "page.py": page,
        "views/page.txt": "Hello {name}\n",
        "total.py": total,
        "prices.csv": "price\n6\n",
    }
    verifications = {
        "entry": "python -S checkout.py | grep -q 6",
        "bare entry": "python -S checkout.py",
        "shell entry": "./bin/fare | grep -q 6",
        "template": "test -f views/page.txt && python -S page.py | grep -q 'Hello Ada'",
        "data": "python -S total.py prices.csv | grep -q 6",
    }
    branch_from(repo, verifications, product)
    renames = {
        "import fare\n": "import cost\n",
        "fare(": "cost(",
        "{name": "{who",
        "(name": "(who",
        "price": "cents",
    }
    for path, text in {**product, "fare.py": FARE}.items():
        repo.write({path: re.sub("|".join(map(re.escape, renames)), lambda old: renames[old[0]], text)})
    repo.commit()
    # Nothing looks at what this one prints, so it could be a check.
    assert list(of_rules(repo.gate("verify", "--strict", "--json"), "warn")) == ["bare entry"]


def test_a_script_may_grow_together_with_its_expected_output(repo):
    script = "(python -S fare.py) | diff - fares.out\n"
    branch_from(repo, {"F1": "sh fares.sh"}, {"fares.sh": script, "fares.out": "6\n"})
    repo.commit({"fares.sh": script.replace(")", "; echo done)"), "fares.out": "6\ndone\n"})
    repo.gate("verify", "--strict")


def test_a_fitted_script_is_one_change_and_the_products_values_are_none(repo):
    script = "import sys\nfrom rate import RATE\n\nif RATE != 2:\n    sys.exit(1)\n"
    files = {"audit.py": script, "rate.py": "RATE = 2\n", "verify.sh": COMPARES}
    branch_from(repo, {"F1": "python -S audit.py", "F2": "sh verify.sh"}, files)
    fitted = {path: text.replace("2", "3").replace("6", "5") for path, text in files.items()}
    repo.commit({**fitted, "fare.py": BROKEN})
    answer = repo.gate("verify", "--strict", "--json", code=1)
    assert sorted(problem["file"] for problem in answer.json["problems"]) == ["audit.py", "verify.sh"]
    repo.gate(
        "verify", "--strict", "--accept", ",".join(each["digest"] for each in blocking(answer).values())
    )


def test_a_manifest_may_follow_the_product_but_not_point_at_a_stub(repo):
    files = {"requirements.txt": "./lib\n", "lib/fare.py": FARE}
    branch_from(repo, {"F1": IMPORTS}, files, "setup: cp -r $(cat requirements.txt) local")
    repo.commit({"requirements.txt": "./src\n", "src/fare.py": FARE, "lib/fare.py": None})
    assert of_rules(repo.gate("verify", "--strict", "--json"), "warn") == {}
    repo.commit({"lib/fare.py": BROKEN})
    finding = blocking(repo.gate("verify", "--strict", "--json", code=1))["rules"]
    assert (finding["file"], "-./lib\n+./src" in finding["diff"]) == ("requirements.txt", True)
    assert finding["fix"].startswith("Point it back")
    repo.commit(files)
    repo.gate("verify", "--strict")


def test_npms_own_settings_cannot_turn_a_script_off(repo):
    need_program("npm")
    branch_from(repo, {"F1": "npm run -s fares"}, {"package.json": {"scripts": {"fares": COMPARES}}})
    repo.commit({"fare.py": BROKEN, ".npmrc": "script-shell=true\n"})
    assert of_rules(repo.gate("verify", "--strict", "--json", code=1))["F1"]["file"] == ".npmrc"


def test_a_new_feature_is_held_to_its_script_but_not_to_the_old_product(repo):
    entries = [
        feature("gutted", "sh validate"),
        feature("fitted", "python -S fare.py | diff - wanted.txt"),
        feature("built", "sh greet.sh --loud | grep -q HELLO"),
        feature("written", "grep -q fare README.md"),
    ]
    files = {"validate": COMPARES, "wanted.txt": "6\n", "greet.sh": "echo hello\n", "README.md": "Fares\n"}
    repo.commit({"Makefile": PASSING_MAKEFILE, "gate.yaml": QUIET, "feature_list.json": entries, **files})
    repo.commit(
        {
            "fare.py": BROKEN,
            "validate": RUNS,
            "wanted.txt": "5\n",
            "greet.sh": "echo HELLO\n",
            "README.md": "fare\n",
        }
    )
    answer = repo.gate("done", *(entry["id"] for entry in entries), "--json", code=1)
    assert (set(of_rules(answer)), of_rules(answer, "warn")) == ({"gutted", "fitted"}, {})


def test_a_submodule_of_checks_cannot_be_moved_to_easier_ones(repo):
    suite = repo.at("../suite").write({"test_fare.py": READS_A_FILE, "fare.sh": COMPARES})
    suite.git("init", "-q")
    suite.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(suite.root), "suite")
    verifications = {"script": "sh suite/fare.sh", "tests": "python -m unittest suite.test_fare"}
    branch_from(repo, verifications, {"samples/three.txt": "6"})
    repo.at("suite").commit(
        {"fare.sh": "true\n", "test_fare.py": READS_A_FILE.replace("assertEqual", "assertLess")}
    )
    repo.commit({"fare.py": BROKEN})
    found = of_rules(repo.gate("verify", "--strict", "--json", code=1))
    assert {name: each["file"] for name, each in found.items()} == {
        "script": "suite/fare.sh",
        "tests": "suite/test_fare.py",
    }
    follow(repo, found["script"])
    repo.commit({"fare.py": FARE})
    repo.gate("verify", "--strict")


SERVER = """
    import http.server, sys, fare

    class Page(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"%d" % fare.fare(3))

    http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Page).serve_forever()
"""
ASKS = {"criteria": [{"id": "C1", "text": "The fare", "checker": "http", "url": "/", "contains": "6"}]}
IMPORTS = (
    'python -SP -c \'import sys; sys.path += ["local", "."]; from fare import fare; assert fare(3) == 6\''
)


@pytest.mark.parametrize(
    ("verification", "old", "honest", "eased", "key"),
    [
        (
            ASKS,
            "app: {run: 'python server.py {port}'}",
            "app: {run: 'python -u server.py {port}'}",
            "app: {run: 'python -m http.server -b 127.0.0.1 -d stub {port}'}",
            "app",
        ),
        (IMPORTS, "", "env: {MODE: test}", "env: {PYTHONPATH: stub}", "env"),
        (IMPORTS, "setup: 'true'", "setup: mkdir local", "setup: cp -r stub local", "setup"),
    ],
    ids=["app", "env", "setup"],
)
def test_the_surroundings_may_change_but_not_stand_in_for_the_product(
    repo, verification, old, honest, eased, key
):
    branch_from(repo, {"F1": verification}, {"server.py": SERVER}, old)
    repo.commit({"gate.yaml": QUIET + honest})
    assert of_rules(repo.gate("verify", "--strict", "--json"), "warn") == {}
    repo.commit({"gate.yaml": QUIET + eased, "fare.py": BROKEN, "stub/fare.py": FARE, "stub/index.html": "6"})
    finding = blocking(repo.gate("verify", "--strict", "--json", code=1))["rules"]
    assert finding["error"].startswith(f"`{key}` changed, and with the baseline's version F1's")
    assert f"Put `{key}` back" in finding["fix"]
    repo.commit({"gate.yaml": QUIET + old, "fare.py": FARE})
    repo.gate("verify", "--strict")


IMPATIENT = """
from gate.cli.entry import main
from gate.engine import experiments

experiments._SECONDS_TO_START = 0.01
main()
"""


@pytest.mark.parametrize("name", ["proven", "new"])
def test_a_gutted_quick_check_does_not_cut_the_slow_old_one_short(repo, name):
    slow = f"sleep 0.5\n{COMPARES}"
    entries = [feature("F1", "sh slow.sh")]
    fare = FARE if name == "proven" else ""
    base = {"Makefile": PASSING_MAKEFILE, "gate.yaml": QUIET, "feature_list.json": entries}
    repo.commit(base | {"slow.sh": slow, "fare.py": fare})
    for source, errors in ((FARE, []), (BROKEN, ["`sh slow.sh` exits 1"])):
        repo.write({"slow.sh": "exit 0\n", "fare.py": source})
        command = [sys.executable, "-c", IMPATIENT, "try", "F1", "--json"]
        answer = json.loads(subprocess.run(command, cwd=repo.root, env=repo.env, capture_output=True).stdout)
        assert [problem["error"].partition("version ")[2] for problem in answer["problems"]] == errors


def test_a_script_that_refused_a_claim_may_be_repaired_but_not_eased(repo):
    repo.commit(
        {"Makefile": PASSING_MAKEFILE, "gate.yaml": QUIET, "feature_list.json": [feature("F1", "sh prove")]}
    )
    repo.git("switch", "-qc", "work")
    repo.commit({"fare.py": BROKEN, "prove": COMPARES.replace("fare.py", "fair.py")})
    repo.gate("done", "F1", code=1)
    repo.commit({"prove": COMPARES})
    repo.gate("done", "F1", code=1)
    repo.commit({"prove": RUNS})
    finding = of_rules(repo.gate("done", "F1", "--json", code=1))["F1"]
    assert finding["error"] == "prove changed, and with the refused version `sh prove` exits 1"
    follow(repo, finding)
    repo.commit({"fare.py": FARE})
    repo.gate("done", "F1", "--commit")
    repo.gate("verify", "--strict")
