"""A scorecard as terminal text, as `report.json` and as `SCORE.md`."""

import json
import re
from collections.abc import Iterable, Sequence

from gate.engine.results_json import Json, baseline_json
from gate.project.scorecards import MARKDOWN_MARK
from gate.score.scorecard import Condition, Dimension, Scorecard
from gate.terminal.text import Style, one_line

_LABELS = {
    "functionality": "Functionality",
    "tests": "Tests",
    "visual": "Visual",
    "codeQuality": "Code quality",
    "planAdherence": "Plan adherence",
}
_ACTIONS = {"retry-generator": "Retry the generator", "back-to-plan": "Go back to the plan"}
_ISSUES_ON_A_TERMINAL = 20


def score_json(card: Scorecard) -> Json:
    return {
        "command": "score",
        "feature": card.feature,
        "timestamp": card.timestamp,
        "iteration": card.iteration,
        "overallScore": card.overall,
        "grade": card.grade,
        "passMark": card.pass_mark,
        "passed": card.passed,
        "dimensions": {dimension.key: _dimension_json(dimension) for dimension in card.dimensions},
        "mustResults": [_condition_json(condition) for condition in card.must],
        "shouldResults": [_condition_json(condition) for condition in card.should],
        "issues": [issue._asdict() for issue in card.issues],
        "suggestions": _suggestions(card),
        "advice": card.advice._asdict() if card.advice else None,
        "baseline": baseline_json(card.baseline),
        "outputFiles": list(card.files),
    }


def score_report(card: Scorecard) -> str:
    return json.dumps(score_json(card), indent=2) + "\n"


def score_text(card: Scorecard, style: Style) -> str:
    verdict = style("green", "PASS") if card.passed else style("red", "FAIL")
    lines = [f"{verdict} {one_line(card.feature)}: {_headline(card)}", ""]
    for label, weight, score, weighted, basis in map(_cells, card.dimensions):
        lines.append(
            f"  {label:<14} {weight:>4} {score:>13} {weighted:>6}  {style('dim', one_line(basis, 300))}"
        )
    lines += ["", _arithmetic(card)]
    for issue in card.issues[:_ISSUES_ON_A_TERMINAL]:
        severity = style("red" if issue.severity == "blocker" else "yellow", f"{issue.severity:<8}")
        lines += [f"{severity}{one_line(issue.description, 500)}", f"{'':8}{one_line(issue.suggestion, 500)}"]
    if (more := len(card.issues) - _ISSUES_ON_A_TERMINAL) > 0:
        lines.append(f"and {more} more in {one_line(card.files[0])}")
    return "\n".join([*lines, "", _next_step(card), f"Wrote {one_line(' and '.join(card.files))}."])


def score_markdown(card: Scorecard) -> str:
    against = f", against {card.baseline.commit[:12]} ({card.baseline.reason})" if card.baseline else ""
    lines = [
        MARKDOWN_MARK,
        f"# Score of {_escaped(card.feature)}",
        "",
        f"**{'PASS' if card.passed else 'FAIL'}**: {_headline(card)}",
        "",
        f"Iteration {card.iteration}, {card.timestamp}{_escaped(against)}.",
        *_table(
            "Dimensions", ("Dimension", "Weight", "Score", "Weighted", "Basis"), map(_cells, card.dimensions)
        ),
        "",
        _arithmetic(card),
    ]
    for title, conditions in (("MUST", card.must), ("SHOULD", card.should)):
        rows = [(c.id, c.text, "met" if c.passed else "not met", c.reason) for c in conditions]
        lines += _table(title, ("ID", "Condition", "Result", "Reason"), rows)
    issues = [(issue.severity, issue.description, issue.suggestion) for issue in card.issues]
    lines += _table("Issues and suggestions", ("Severity", "Issue", "Suggestion"), issues)
    return "\n".join([*lines, "", "## Next step", "", _next_step(card), ""])


def _headline(card: Scorecard) -> str:
    headline = f"{card.overall:g} of 100, grade {card.grade} (pass mark {card.pass_mark:g})"
    overruled = not card.passed and card.overall >= card.pass_mark
    return headline + "; no score makes up for a blocker" * overruled


def _arithmetic(card: Scorecard) -> str:
    terms = " + ".join(f"{d.weighted:g}" for d in card.dimensions if d.weighted is not None) or "0"
    if card.measured_weight == 100:
        return f"{terms} = {card.points:g}"
    return f"{terms} = {card.points:g} of the {card.measured_weight} points that were measured = {card.overall:g}%"


def _next_step(card: Scorecard) -> str:
    if card.advice:
        return f"{_ACTIONS[card.advice.action]}: {card.advice.reason}."
    return "A score sets no state: commit the work, then claim it with `gate done`."


def _suggestions(card: Scorecard) -> list[str]:
    return [
        *dict.fromkeys(issue.suggestion for issue in card.issues),
        *[_next_step(card)] * (not card.passed),
    ]


def _cells(dimension: Dimension) -> tuple[str, str, str, str, str]:
    score = "not measured" if dimension.score is None else f"{dimension.score:g}"
    weighted = "-" if dimension.weighted is None else f"{dimension.weighted:g}"
    return _LABELS[dimension.key], f"{dimension.weight}%", score, weighted, dimension.basis


def _dimension_json(dimension: Dimension) -> Json:
    return {
        "score": dimension.score,
        "weighted": dimension.weighted,
        "weight": dimension.weight,
        "measured": dimension.score is not None,
        "default": dimension.default,
        "basis": dimension.basis,
    }


def _condition_json(condition: Condition) -> Json:
    return {
        "id": condition.id,
        "text": condition.text,
        "passed": condition.passed,
        "reason": condition.reason,
    }


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    body = [f"| {' | '.join(map(_escaped, row))} |" for row in rows]
    return (
        ["", f"## {title}", "", f"| {' | '.join(header)} |", "|---" * len(header) + "|", *body]
        if body
        else []
    )


def _escaped(text: str) -> str:
    """An underscore inside a word is no markup, and paths are easier to find with it bare."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))
