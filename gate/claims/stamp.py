"""Writing a claim down: the ledger first, then the list."""

import shlex
from typing import Any

from gate.engine import results_json
from gate.engine.results import FeatureResult, RunResult
from gate.project.branches import side_branch
from gate.project.claimant import claimant
from gate.project.feature_list import FeatureList
from gate.project.ledger import LEDGER
from gate.project.list_writer import Update
from gate.project.project import Project
from gate.project.standing import COUNTS_AS_PASSING, Worth
from gate.project.standings import standings
from gate.system import interrupts
from gate.system.errors import BadRequest, BrokenEnvironment, Problem
from gate.system.git import Git
from gate.system.locks import is_lent, lending, locked


def record_claim(project: Project, run: RunResult, branch: str | None) -> None:
    """`branch` is the one that was checked out when the run began."""
    author = {"by": claimant(project.git), "branch": side_branch(project.git)}
    interrupts.raise_if_received()
    _require_the_work_here(project.git, run.commit, branch)
    try:
        with project.editing() as features, interrupts.held():
            worths = standings(project, run.content, {result.feature.id for result in run.features})
            updates = {}
            for result in run.features:
                _hold_against_the_list(result, features)
                worth = worths.get(result.feature.id, Worth("none"))
                if update := _record(project, run, result, worth, author):
                    updates[result.feature.id] = update
            written = project.write(updates)
            for result in run.features:
                if result.feature.id in updates and result.feature.id not in written:
                    _hold_against_the_list(result, project.features)
                result.stamped = result.verified and result.feature.id in written
    except BadRequest as refusal:
        raise BrokenEnvironment(
            f"nothing was stamped, because the list became unreadable during the run: {refusal}",
            why="The gate never writes over an edit.",
            fix=f"{refusal.problem.fix} Then claim again.",
        ) from None
    record_id = next((result.record for result in run.features if result.stamped), None)
    if record_id and project.git.ignores(f"{project.prefix}{LEDGER}/{record_id}.json"):
        run.notes.append(
            f"git ignores {LEDGER}/, so the audit will fail in every other clone: take it out of .gitignore"
        )


def commit_stamps(project: Project, run: RunResult, branch: str | None) -> None:
    """Commits the list and the ledger, and nothing else that happens to be staged."""
    stamped = [result.feature.id for result in run.features if result.verified]
    # Called from a hook of another gate's commit, we would start that hook again.
    if not stamped or is_lent(project.root):
        return
    with locked(project.root):
        ledger = f"{project.prefix}{LEDGER}"
        if not any(
            path == project.list_in_repo or path.startswith(ledger) for path in project.git.changed_paths()
        ):
            return
        if reason := _reason_not_to_commit(project, run, branch):
            run.notes.append(f"the stamp was not committed, because {reason}")
            return
        names = ", ".join(stamped)
        if len(stamped) > 5 or len(names) > 200 or not names.isprintable():
            names = f"{len(stamped)} features" if stamped[1:] else "1 feature"
        message = f"Mark {names} as passing\n\nProven by the gate at {run.commit}."
        try:
            paths = [project.list_in_repo, ledger]
            run.stamp_commit = project.git.commit_paths(paths, message, lending(project.root))
        except BrokenEnvironment as error:
            run.broken = Problem(
                "the stamp is written, but git could not commit it",
                "--commit needs to write inside .git, and to pass your commit hooks.",
                f"Commit it yourself: git add {project.list_name} {LEDGER} && git commit",
                tail=error.problem.tail,
            )


def _require_the_work_here(git: Git, commit: str, branch: str | None) -> None:
    if git.branch() != branch and git.merge_base(commit, "HEAD") != commit:
        back = shlex.quote(branch.removeprefix("refs/heads/")) if branch else f"--detach {commit}"
        raise BrokenEnvironment(
            f"nothing was recorded, because you switched to a branch without {commit[:12]} during the run",
            why="A verdict belongs in the list of the branch that has the work.",
            fix=f"git switch {back}, and claim again.",
        )


def _reason_not_to_commit(project: Project, run: RunResult, branch: str | None) -> str | None:
    now, head = Project(project.git, project.root, project.list_file, project.config), project.git.head()
    if project.git.branch() != branch:
        return "another branch was checked out during the run"
    # Another claim's stamp may have been committed meanwhile, which is no change of content.
    if head != run.commit and now.content_at(head) != run.content:
        return f"HEAD has moved on from {run.commit[:12]}, which was judged"
    if project.list_in_repo in now.uncommitted(head):
        return f"{project.list_name} has edits of yours in it"
    return None


def _record(
    project: Project, run: RunResult, result: FeatureResult, worth: Worth, author: dict[str, Any]
) -> Update | None:
    """Appends the claim to the ledger, and returns what it changes in the list."""
    if result.verified and worth.is_fresh:
        return None
    fields = _claim_fields(run, result) | author
    keeps_passing = worth.standing in COUNTS_AS_PASSING and not _refuted_itself(run, result)
    if keeps_passing and not result.verified:
        result.undecided, fields["outcome"] = True, "undecided"
    record = project.ledger.append("claim", fields)
    result.record = record.id
    if result.verified:
        return Update("passing", record.proof())
    return None if keeps_passing or worth.standing == "none" else Update("active")


def _refuted_itself(run: RunResult, result: FeatureResult) -> bool:
    """A red check, or a finding about the whole of a run, says nothing of each feature in it."""
    claimed_alone = len(run.features) == 1
    return any(item.status == "failed" for item in result.required) or any(
        finding.blocks and (claimed_alone or finding.feature == result.feature.id)
        for finding in result.findings
    )


def _hold_against_the_list(result: FeatureResult, features: FeatureList) -> None:
    now = features.by_id.get(result.feature.id)
    blocked = now and now.state == "blocked" and result.feature.state != "blocked"
    if result.verified and (now is None or now.contract != result.feature.contract or blocked):
        result.undecided = True
        result.obstacle = Problem(
            f"{result.feature.id} was {'blocked' if blocked else 'edited' if now else 'removed'} while its checks ran",
            "What passed is no longer what the entry asks for. Your edit is kept.",
            "Commit the edit, and claim again.",
            features.name,
        )


def _claim_fields(run: RunResult, result: FeatureResult) -> dict[str, Any]:
    own = [check for check in result.checks if check not in run.checks]
    return {
        "feature": result.feature.id,
        "source": "gate",
        "outcome": result.outcome,
        "cause": result.problems[0].headline if result.problems else None,
        "commit": run.commit,
        "content": run.content,
        "contract": result.feature.contract.digest,
        "backend": run.backend,
        "baseline": results_json.baseline_json(result.baseline),
        "suite_only": result.suite_only,
        "advisory": result.advisory,
        "flaky": result.flaky,
        "red_baseline": result.red_baseline,
        "seconds": round(sum(check.seconds for check in own), 3),
        "checks": [results_json.check_json(check) for check in (*run.checks, *own)],
        "criteria": [results_json.evidence_json(item) for item in result.evidence],
        "services": [results_json.usage_json(usage) for usage in result.usage],
        "evidence": results_json.work_evidence_json(result.work_evidence),
        "guards": [results_json.finding_json(finding) for finding in result.findings],
    }
