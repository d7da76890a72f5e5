"""Whether a change of the bar is accepted, in review or in the way, and the ways on if it is."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from gate.engine.results import Finding, RunResult
from gate.project.baseline import Baseline
from gate.project.branches import commit_of, default_branch
from gate.project.ci import ci_context
from gate.project.feature import Feature
from gate.project.merged import BAR_GUARDS, Merged
from gate.project.pending import Pending, remember
from gate.project.project import Project
from gate.project.record import Record
from gate.system.errors import Problem
from gate.terminal.diffs import hunks_of

_MERGED = "accepted when its branch was merged"


class Approvals:
    def __init__(
        self,
        project: Project,
        *,
        strict: bool = False,
        base: str | None = None,
        accepted: Iterable[str] = (),
        review: Callable[[], str | None] = lambda: None,
    ) -> None:
        """An agent could forge a record, so `strict` honours only what comes from outside the branch.

        That is what `base` has, the digests in `accepted`, and a review of this content, which `review` looks up.
        """
        self.strict = strict
        self._project, self._base, self._review = project, base, review
        # Read before the work runs, which could rewrite the file that describes the job.
        self._ci = ci_context()
        self._accepted = {digest for text in accepted for digest in text.replace(",", " ").lower().split()}

    def of(self, digest: str) -> str | None:
        """Who accepted it, and why."""
        if digest in self._accepted:
            return "accepted from outside with --accept"
        record = next(filter(self._honours, self._approvals.get(digest, ())), None)
        if record is None:
            return None
        who = record.body["by"]["user"] or "a person"
        return f"approved by {who} on {record.at[:10]}: {record.body['reason']}"

    def how_to_get(self, digest: str) -> str:
        if not self.strict:
            return f'a person runs: gate approve {digest} --reason "..."'
        command = f"a maintainer passes: gate verify --strict --accept {digest}"
        if digest in self._approvals:
            return f"{command} (an approval that is only on this branch does not count here)"
        return command

    def applied(self, finding: Finding, baseline: Baseline | None) -> Finding:
        """A guard's finding, with what people and requests have made of it."""
        if finding.level != "block" or not finding.digest:
            return finding
        if self._came_with_a_merge(finding, finding.digest, baseline):
            return replace(finding, approval=self.of(finding.digest) or _MERGED)
        return self._decided(replace(finding, request=self._reason_for(finding)), finding.digest, baseline)

    def inherited(
        self, feature: Feature, baseline: Baseline | None, found: list[Finding]
    ) -> Iterator[Finding]:
        """The requested changes under the feature's last proof that this run's guards have not `found` again.

        Guards do not repeat what a proof has cleared, and claiming again must not end a review.
        """
        ledger = self._project.ledger
        claims = ledger.records("claim", feature.id, newest_first=True)
        proof = next((record for record in claims if record.proves), None) if self._requests else None
        if proof is None or not proof.in_review or self._merged.has(proof):
            return
        again = [finding for finding in found if finding.level == "block"]
        for row in proof.in_review:
            digest, diff = row["digest"], row.get("diff") or ""
            if any(digest == other.digest or _is_part_of(diff, other.diff) for other in again):
                continue
            is_approved = any(map(self._honours, self._approvals.get(digest, ())))
            if is_approved or self._was_undone(feature, proof, row["file"]):
                continue
            yield self._decided(_as_finding(proof, row), digest, baseline)

    def _decided(self, finding: Finding, digest: str, baseline: Baseline | None) -> Finding:
        by_parts = self.of(finding.parts[0]) if finding.parts and all(map(self.of, finding.parts)) else None
        if approval := self.of(digest) or by_parts or (self._review() if finding.requestable else None):
            return replace(finding, approval=approval)
        base = baseline.commit if baseline else None
        may_request = finding.requestable and allows_requests(self._project, base)
        if may_request and finding.request and not self.strict:
            return replace(finding, in_review=True)
        way_on = self.how_to_get(digest)
        if self.strict and finding.requestable:
            way_on = f"someone with write access approves the pull request, or {way_on}"
        elif may_request:
            way_on = f'ask for review, and claim again: gate request {digest} --reason "..." Or {way_on}'
        fix = f"{finding.problem.fix} If the change is meant, {way_on}"
        return replace(finding, problem=replace(finding.problem, fix=fix))

    def _reason_for(self, finding: Finding) -> str | None:
        """At a merge, one finding may hold changes that several claims requested one by one."""
        if exact := next((r for r in self._requests if r.body["digest"] == finding.digest), None):
            return str(exact.body["reason"])
        parts = [
            request.body
            for request in self._requests
            if request.body["guard"] == finding.guard and _is_part_of(request.body.get("diff"), finding.diff)
        ]
        requested = {hunk for body in parts for hunk in hunks_of(body["diff"])}
        if len(parts) < 2 or requested != hunks_of(finding.diff):
            return None
        return "; ".join(dict.fromkeys(body["reason"] for body in reversed(parts)))

    def _came_with_a_merge(self, finding: Finding, digest: str, baseline: Baseline | None) -> bool:
        for digests in filter(None, ((digest,), finding.parts)):
            if finding.requestable and all(self._merged.has_change(d, finding.problem.file) for d in digests):
                return True
        # A CI system may merge a branch in its own clone to test it.
        if (
            baseline is None
            or finding.guard not in BAR_GUARDS
            or (self.strict and not self._is_push_to_default)
        ):
            return False
        return self._merged.has_everything_since(baseline.commit)

    def _was_undone(self, feature: Feature, proof: Record, file: str | None) -> bool:
        """What the finding pointed at had changed since the proof's baseline, and is as it was there again."""
        project, git = self._project, self._project.git
        base = (proof.body.get("baseline") or {}).get("commit")
        if not (file and base and proof.commit and git.resolve(base) and git.resolve(proof.commit)):
            return False
        if file == project.list_name:
            features = project.features_at(base)
            old = features.by_id.get(feature.id) if features else None
            return bool(old and feature.contract.digest == old.contract.digest != proof.body["contract"])
        before, then, now = (git.read(at, project.prefix + file) for at in (base, proof.commit, "HEAD"))
        return now == before != then

    def _honours(self, approval: Record) -> bool:
        if not self.strict or self._is_push_to_default:
            return True
        # The name holds the record's digest, so the same name means the same record.
        return approval.id in self._on_base or self._merged.has(approval)

    @cached_property
    def _approvals(self) -> dict[str, list[Record]]:
        by_digest: dict[str, list[Record]] = {}
        for record in self._project.ledger.records("approval", newest_first=True):
            by_digest.setdefault(record.body["digest"], []).append(record)
        return by_digest

    @cached_property
    def _requests(self) -> list[Record]:
        return list(self._project.ledger.records("request", newest_first=True))

    @cached_property
    def _on_base(self) -> set[str]:
        return self._project.record_ids_at(self._base) if self._base else set()

    @cached_property
    def _is_push_to_default(self) -> bool:
        return self._ci.is_push_to_default(self._project.git.head())

    @cached_property
    def _merged(self) -> Merged:
        if not self.strict:
            return Merged(self._project)
        head = self._project.git.head()
        tip = head if self._is_on_the_default_branch(head) else self._base
        return Merged(self._project, [tip] if tip else [])

    def _is_on_the_default_branch(self, head: str) -> bool:
        ci, git = self._ci, self._project.git
        if ci.is_before_a_merge or ci.pushed:
            return self._is_push_to_default
        default = default_branch(git)
        name = default.remote or default.local
        tip = commit_of(git, name) if name else None
        return tip is not None and git.merge_base(tip, head) == head


def allows_requests(project: Project, baseline: str | None) -> bool:
    """The baseline decides. The work may switch requests off for itself, never on."""
    return project.config.requests and (baseline is None or project.config_at(baseline).requests)


def remember_findings(project: Project, run: RunResult) -> None:
    """So that `gate request` and `gate approve` can say what a digest stands for."""
    owners = {finding: result for result in reversed(run.features) for finding in result.findings}
    for finding in {*run.findings, *owners}:
        owner = owners.get(finding)
        baseline = owner.baseline if owner else run.baseline
        if finding.digest and (finding.blocks or finding.in_review):
            pending = Pending(
                finding.digest,
                finding.problem.headline,
                owner.feature.id if owner else finding.feature,
                finding.guard,
                diff=finding.diff or None,
                reason=finding.request,
                baseline=baseline.commit if baseline else None,
                content=run.content,
            )
            # `try` and `verify` work in a read-only tree.
            with suppress(OSError):
                remember(project, pending)


def _as_finding(proof: Record, row: Mapping[str, Any]) -> Finding:
    why = f"The proof of {proof.feature} rests on this change, and no person has accepted it yet."
    fix = "If it was a mistake, undo it."
    if not proof.body.get("branch"):
        fix += f" It was made on the default branch, where `gate approve {row['digest']}` ends its review."
    return Finding(
        "block",
        Problem(row["error"], why, fix, row["file"], row["line"]),
        proof.feature,
        row["digest"],
        row["guard"],
        recorded_diff=row.get("diff") or "",
        request=row["request"],
    )


def _is_part_of(diff: str | None, whole: str) -> bool:
    return bool(diff and hunks_of(diff) <= hunks_of(whole))
