"""The answer of `gate review`."""

import shlex
from dataclasses import asdict
from typing import Any

from gate.engine import results_json
from gate.review.verdicts import POINTS, Review, Verdict
from gate.system.errors import Problem
from gate.terminal.text import Style, note_lines, one_line, problem_lines

_WORDS = {
    "covered": ("green", "Covered"),
    "partial": ("yellow", "Partial"),
    "missing": ("red", "Missing"),
    "unresolved": ("yellow", "unresolved"),
}


def review_text(review: Review, style: Style) -> str:
    if review.exported == "-":
        return review.packet.rstrip("\n")
    lines = [line for verdict in review.verdicts for line in _verdict_lines(verdict, style)]
    unjudged = [f"evidence: {title}" for title in review.shown] if review.judge is None else []
    notes = [*review.notes, *(f"left out: {item}" for item in review.left_out), *unjudged]
    lines += ["", f"Score: {arithmetic(review)}", *note_lines(notes, style)]
    if review.exported:
        back = f"gate review {shlex.quote(review.feature)} --import ANSWER"
        return "\n".join(
            [*lines, one_line(f"Wrote {review.exported}. Paste it into a new chat, then: {back}")]
        )
    for problem in _problems(review):
        lines += ["", *problem_lines(problem, style, tail=12)]
    word = style("green", "ACCEPTED") if review.accepted else style("red", "NOT ACCEPTED")
    judge = (
        f"judged by {one_line(review.judge, 80)}{', as kept' * review.kept}" if review.judge else "no judge"
    )
    baseline = review.baseline
    since = f"baseline {baseline.commit[:7]} ({one_line(baseline.reason)})" if baseline else "no baseline"
    return "\n".join(
        [*lines, "", f"{word} {one_line(review.feature)} at {review.commit[:7]} [ADVISORY]; {judge}; {since}"]
    )


def review_json(review: Review) -> dict[str, Any]:
    return {
        "command": "review",
        "ok": review.accepted or review.exported is not None,
        "id": review.feature,
        "level": "ADVISORY",
        "score": _rounded(review),
        "threshold": review.threshold,
        "accepted": review.accepted,
        "arithmetic": arithmetic(review),
        "criteria": [_verdict_json(verdict) for verdict in review.verdicts],
        "judge": review.judge,
        "kept": review.kept,
        "digest": review.digest,
        "commit": review.commit,
        "baseline": results_json.baseline_json(review.baseline),
        "evidence": review.shown,
        "left_out": review.left_out,
        "problems": [asdict(problem) for problem in _problems(review)],
        "notes": review.notes,
        "packet": review.packet or None,
    }


def arithmetic(review: Review) -> str:
    terms = " + ".join(f"{v.criterion.weight}*{POINTS[v.grade]:g}" for v in review.verdicts)
    return f"({terms or 0}) / {review.possible} * 100 = {_rounded(review):g}; {review.threshold:g} is needed"


def _rounded(review: Review) -> float:
    """Never up to a threshold that it did not reach."""
    score = round(review.score, 2)
    return round(score - 0.01, 2) if review.score < review.threshold <= score else score


def _problems(review: Review) -> list[Problem]:
    if review.accepted or review.exported:
        return []
    name, short = shlex.quote(review.feature), [v for v in review.verdicts if v.grade != "covered"]
    if review.judge is None:
        why = "The author does not judge their own work, so nothing is accepted."
        fix = f"Name one under `review:` in gate.yaml, or use any chat: gate review {name} --export FILE"
        return [*review.problems, Problem("no judge is configured", why, fix)]
    if not short:
        return review.problems
    error = ", ".join(f"{verdict.criterion.id} is {_WORDS[verdict.grade][1]}" for verdict in short)
    why = f"Work is accepted at {review.threshold:g} or more, with nothing Missing or unresolved."
    unanswered = all(verdict.decided_by == "nobody" for verdict in short)
    fix = (
        "The judge gave no usable verdict. Ask again" if unanswered else "Do what is lacking, commit, and run"
    )
    return [*review.problems, Problem(error, why, f"{fix}: gate review {name}")]


def _verdict_lines(verdict: Verdict, style: Style) -> list[str]:
    criterion, (colour, word) = verdict.criterion, _WORDS[verdict.grade]
    labels = f"{'ENFORCED' if criterion.enforced else 'ADVISORY'}, weight {criterion.weight}"
    lines = [
        f"{style(colour, f'{word:<10}')} {one_line(criterion.id)} [{labels}] {one_line(criterion.text, 200)}".rstrip()
    ]
    rows = [("ran", verdict.detail)] if verdict.detail else []
    rows += [(q.role, f"{q.file}:{q.line}{' (not there)' * (not q.found)} {q.text}") for q in verdict.quotes]
    rows += [("lacking", verdict.missing)] if verdict.missing else []
    return lines + [f"  {style('dim', f'{label:<8}')} {one_line(text, 300)}" for label, text in rows]


def _verdict_json(verdict: Verdict) -> dict[str, Any]:
    criterion = verdict.criterion
    return {
        "id": criterion.id,
        "text": criterion.text,
        "level": "ENFORCED" if criterion.enforced else "ADVISORY",
        "required": criterion.required,
        "weight": criterion.weight,
        "verdict": verdict.grade,
        "points": verdict.points,
        "decided_by": verdict.decided_by,
        "quotes": [quote._asdict() for quote in verdict.quotes],
        "missing": verdict.missing,
        "detail": verdict.detail,
    }
