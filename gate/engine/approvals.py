"""Which approvals a run honours, and which it is waiting for."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from gate.engine.results import Finding, RunResult
from gate.project.ledger import LEDGER
from gate.project.local import LOCAL, local_folder
from gate.project.project import Project


class Approvals:
    def __init__(
        self, project: Project, *, strict: bool = False, base: str | None = None, accepted: Iterable[str] = ()
    ) -> None:
        """An agent could forge a record, so `strict` honours only those on `base`, and `accepted`."""
        self.strict = strict
        self._project, self._base = project, base
        self._accepted = {digest for text in accepted for digest in text.replace(",", " ").lower().split()}

    def of(self, digest: str) -> str | None:
        """Who accepted it, and why."""
        if digest in self._accepted:
            return "accepted from outside with --accept"
        record_id, text = self._recorded.get(digest, (None, None))
        return text if record_id and (not self.strict or self._is_on_base(record_id)) else None

    def how_to_get(self, digest: str) -> str:
        if self.strict:
            ignored = " (an approval that is only on this branch does not count here)" * (
                digest in self._recorded
            )
            return f"a maintainer passes: gate verify --strict --accept {digest}{ignored}"
        return f'a person runs: gate approve {digest} --reason "..."'

    def applied(self, finding: Finding) -> Finding:
        if finding.level != "block" or not finding.digest:
            return finding
        if approval := self.of(finding.digest):
            return replace(finding, approval=approval)
        fix = f"{finding.problem.fix} If the change is meant, {self.how_to_get(finding.digest)}"
        return replace(finding, problem=replace(finding.problem, fix=fix))

    @cached_property
    def _recorded(self) -> dict[str, tuple[str, str]]:
        return {
            record.body["digest"]: (
                record.id,
                f"approved by {record.body['by']['user'] or 'a person'} on {record.at[:10]}: {record.body['reason']}",
            )
            for record in self._project.ledger.records("approval", newest_first=True)
        }

    def _is_on_base(self, record_id: str) -> bool:
        # The name holds the record's digest, so the same name means the same record.
        path = f"{self._project.prefix}{LEDGER}/{record_id}.json"
        return self._base is not None and self._project.git.read(self._base, path) is not None


def remember_requests(project: Project, result: RunResult) -> None:
    """So that `gate approve` can show a person what a digest stands for."""
    findings = [*result.findings, *(finding for item in result.features for finding in item.findings)]
    requests: dict[str, dict[str, Any]] = {
        finding.digest: {
            "feature": finding.feature,
            "guard": finding.guard,
            "subject": finding.problem.headline,
        }
        for finding in findings
        if finding.blocks and finding.digest
    }
    for digest, request in requests.items():
        remember_request(project, digest, request | {"content": result.content})


def remember_request(project: Project, digest: str, request: dict[str, Any]) -> None:
    (local_folder(project.root, "requests") / f"{digest}.json").write_text(
        json.dumps(request | {"digest": digest})
    )


def remembered_requests(project: Project) -> list[dict[str, Any]]:
    requests = []
    for file in sorted((project.root / LOCAL / "requests").glob("*.json")):
        try:
            requests.append(json.loads(file.read_bytes()))
        except ValueError:
            file.unlink()
    return requests
