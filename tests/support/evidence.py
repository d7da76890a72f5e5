"""Small pieces of work, each with one test, for the `evidence` guard to judge."""

from dataclasses import dataclass, field
from textwrap import dedent, indent

from tests.support.project import PASSING_MAKEFILE, feature

UNITTEST = "python -m unittest discover -s tests"
NODE = "node --test tests/work.test.mjs"


@dataclass
class Work:
    """`says` is a part of what the guard must say. `before` and `after` are the source, or files by name."""

    says: str
    after: str | dict
    test: str | None
    before: str | dict = ""
    verification: str = UNITTEST
    entry: dict = field(default_factory=dict)
    settings: str = ""

    def commit_to(self, repo):
        # With `fails-before` out of the way, what is stopped here was stopped by `evidence`.
        settings = f"guards: {{fails-before: off, canary: off}}\n{self.settings}"
        entry = feature(verification=self.verification, **self.entry)
        start = {"Makefile": PASSING_MAKEFILE, "gate.yaml": settings, "feature_list.json": [entry]}
        repo.commit({**start, ".gitignore": "__pycache__\n", **self._files(self.before)})
        repo.git("checkout", "--quiet", "-b", "work")
        repo.commit(self._files(self.after) | self._test_file())
        return repo

    def _files(self, source):
        name = "shop.mjs" if self.verification == NODE else "shop.py"
        return source if isinstance(source, dict) else {name: source}

    def _test_file(self):
        if self.test is None:
            return {}
        return node_test(self.test) if self.verification == NODE else python_test(self.test)


def python_test(body, name="work"):
    heading = "import asyncio, subprocess, sys, unittest\nfrom unittest import mock\nimport shop\n\n"
    case = f"class Case(unittest.TestCase):\n    def test_{name}(self):\n{indent(dedent(body), ' ' * 8)}\n"
    return {f"tests/test_{name}.py": heading + case}


def node_test(body):
    heading = 'import test from "node:test";\nimport assert from "node:assert/strict";\n'
    case = f'import * as shop from "../shop.mjs";\ntest("work", async () => {{\n{body}\n}});\n'
    return {"tests/work.test.mjs": heading + case}


def said_by_evidence(answer):
    """Level and text of each finding, or else of the summary."""
    result = answer.json["features"][0]
    findings = [(each["level"], each["error"]) for each in result["guards"] if each["guard"] == "evidence"]
    return findings or [("note", result["evidence"]["summary"])]
