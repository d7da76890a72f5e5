"""In no order of events is a feature `fresh` without a passing run on that very content."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from gate.claims import start_block
from gate.claims.done import claim
from gate.claims.status import status
from gate.project.project import Project
from gate.system.errors import GateError
from gate.terminal.progress import Progress
from tests.support.project import feature

ids = st.sampled_from(["A", "B"])


class Work(RuleBasedStateMachine):
    def __init__(self, scratch):
        super().__init__()
        self.repo = scratch.at(Path(tempfile.mkdtemp(dir=scratch.root)))
        self.repo.git("init", "-q", "-b", "main")
        entries = [feature(name, f"grep -q good {name}.txt", "not_started") for name in "AB"]
        files = {"gate.yaml": "check: 'true'\nmax_active: 2", "A.txt": "good", "B.txt": "bad"}
        self.repo.commit(files | {"feature_list.json": entries})
        self.repo.git("branch", "other")
        self.branches = ["main", "other"]
        self.passed = set()
        self.stamps = []

    def project(self):
        return Project.find(self.repo.root)

    def content(self):
        """Worked out apart from the gate's own digest."""
        contracts = tuple((entry["id"], entry["verification"]) for entry in self.repo.entries().values())
        return self.repo.read("A.txt"), self.repo.read("B.txt"), contracts

    @rule(name=ids)
    def start(self, name):
        with suppress(GateError):
            start_block.start(self.project(), name)

    @rule(name=ids)
    def block(self, name):
        start_block.block(self.project(), name, "stuck")

    @rule(name=ids, commit_first=st.booleans())
    def done(self, name, commit_first):
        if commit_first:
            self.repo.commit()
        with suppress(GateError):
            if claim(self.project(), [name], Progress()).verified:
                assert "good" in self.repo.read(f"{name}.txt")
                self.passed.add((name, self.content()))
                self.stamps.append(self.repo.entries()[name]["proof"])

    @rule(name=ids, text=st.sampled_from(["good", "bad", "very good"]))
    def edit_the_code(self, name, text):
        self.repo.write({f"{name}.txt": text})

    @rule(name=ids, command=st.sampled_from(["true", "grep -q good {}.txt"]))
    def edit_the_contract(self, name, command):
        self.repo.edit(name, verification=command.format(name))

    @rule(name=ids, pick=st.integers(0, 9))
    def mark_by_hand(self, name, pick):
        self.repo.edit(
            name, state="passing", proof=self.stamps[pick % len(self.stamps)] if self.stamps else None
        )

    @rule()
    def commit(self):
        self.repo.commit()

    @rule()
    def switch_branch(self):
        self.repo.commit()
        self.branches.reverse()
        self.repo.git("switch", "-q", self.branches[0])

    @rule(side=st.sampled_from(["ours", "theirs"]))
    def merge(self, side):
        self.repo.commit()
        self.repo.git("merge", "-q", "--no-commit", "--no-ff", "-X", side, self.branches[1])
        try:
            self.project().features  # noqa: B018
        except GateError:
            # A merge of lines need not give sound JSON. Whoever merges takes one side.
            self.repo.git("checkout", "HEAD", "--", "feature_list.json")
        self.repo.commit()

    @invariant()
    def fresh_means_that_it_passed_on_this_content(self):
        for row in status(self.project()).rows:
            assert row.worth.standing != "fresh" or (row.feature.id, self.content()) in self.passed


def test_nothing_is_fresh_without_a_passing_run(folder, monkeypatch):
    for name, value in folder.env.items():
        monkeypatch.setenv(name, value)
    rounds = int(os.environ.get("GATE_TESTS_SOAK", "1"))
    limits = settings(
        max_examples=8 * rounds,
        stateful_step_count=25,
        derandomize=rounds == 1,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Work(folder), settings=limits)
