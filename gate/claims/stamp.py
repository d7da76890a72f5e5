"""Writing a claim down: the ledger first, then the list."""

from typing import Any

from gate.engine import results_json
from gate.engine.results import FeatureResult, RunResult
from gate.project.claimant import claimant
from gate.project.feature_list import FeatureList
from gate.project.ledger import LEDGER
from gate.project.list_writer import Update
from gate.project.project import Project
from gate.project.standings import standings
from gate.system import interrupts
from gate.system.errors import BadRequest, BrokenEnvironment, Problem
from gate.system.locks import locked


def record_claim(project: Project, run: RunResult) -> None:
    by = claimant(project.git)
    interrupts.raise_if_received()
    try:
        with project.editing() as features, interrupts.held():
            worths = standings(project, run.content, {result.feature.id for result in run.features})
            updates = {}
            for result in run.features:
                _hold_against_the_list(result, features)
                worth = worths.get(result.feature.id)
                if result.verified and worth and worth.standing == "fresh":
                    continue
                record = project.ledger.append("claim", _claim_fields(run, result, by))
                result.record = record.id
                if result.verified:
                    updates[result.feature.id] = Update("passing", record.proof())
                elif worth and _loses_its_state(result, worth.standing):
                    updates[result.feature.id] = Update("active")
            project.write(updates)
    except BadRequest as refusal:
        raise BrokenEnvironment(
            f"nothing was stamped, because the list became unreadable during the run: {refusal}",
            why="The gate never writes over an edit.",
            fix=f"{refusal.problem.fix} Then claim again.",
        ) from None
    for result in run.features:
        result.stamped = result.verified and result.feature.id in updates
    record_id = next((result.record for result in run.features if result.stamped), None)
    if record_id and project.git.ignores(f"{project.prefix}{LEDGER}/{record_id}.json"):
        run.notes.append(
            f"git ignores {LEDGER}/, so the audit will fail in every other clone: take it out of .gitignore"
        )


def commit_stamps(project: Project, run: RunResult) -> None:
    """Commits the list and the ledger, and nothing else that happens to be staged."""
    stamped = [result.feature.id for result in run.features if result.verified]
    if not stamped:
        return
    with locked(project.root):
        ledger = f"{project.prefix}{LEDGER}"
        if not any(
            path == project.list_in_repo or path.startswith(ledger) for path in project.git.changed_paths()
        ):
            return
        now = Project(project.git, project.root, project.list_file, project.config)
        if project.list_in_repo in now.uncommitted(project.git.head()):
            run.notes.append(
                f"the stamp was not committed, because {project.list_name} has edits of yours in it"
            )
            return
        names = ", ".join(stamped)
        if len(stamped) > 5 or len(names) > 200 or not names.isprintable():
            names = f"{len(stamped)} feature{'s' * (len(stamped) > 1)}"
        message = f"Mark {names} as passing\n\nProven by the gate at {run.commit}."
        try:
            run.stamp_commit = project.git.commit_paths([project.list_in_repo, ledger], message)
        except BrokenEnvironment as error:
            run.broken = Problem(
                "the stamp is written, but git could not commit it",
                "--commit needs to write inside .git, and to pass your commit hooks.",
                f"Commit it yourself: git add {project.list_name} {LEDGER} && git commit",
                tail=error.problem.tail,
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


def _loses_its_state(result: FeatureResult, standing: str) -> bool:
    return standing == "unproven" or (standing != "none" and result.outcome == "refuted")


def _claim_fields(run: RunResult, result: FeatureResult, by: dict[str, str | None]) -> dict[str, Any]:
    own = [check for check in result.checks if check not in run.checks]
    return {
        "feature": result.feature.id,
        "source": "gate",
        "outcome": result.outcome,
        "cause": result.problems[0].headline if result.problems else None,
        "commit": run.commit,
        "content": run.content,
        "contract": result.feature.contract.digest,
        "by": by,
        "backend": run.backend,
        "baseline": results_json.baseline_json(result.baseline),
        "suite_only": result.suite_only,
        "advisory": result.advisory,
        "flaky": result.flaky,
        "seconds": round(sum(check.seconds for check in own), 3),
        "checks": [results_json.check_json(check) for check in (*run.checks, *own)],
        "criteria": [results_json.evidence_json(item) for item in result.evidence],
        "services": [results_json.usage_json(usage) for usage in result.usage],
        "guards": [results_json.finding_json(finding) for finding in result.findings],
    }
