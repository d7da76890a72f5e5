"""The answer of `gate gap`."""

from typing import Any

from gate.gap.counting import APART, Gap, Tally, Task, by_agent
from gate.system.errors import Problem
from gate.terminal.text import Style, counted, note_lines, one_line, problem_lines

_COLOURS = {"confirmed": "green", "refuted": "red", "undecided": "yellow"}
_LABELS = {"manual": "checked by hand", "declared": "self-declared"}


def gap_text(gap: Gap, style: Style) -> str:
    blocks = [
        _table(gap.tasks, style),
        _commands(gap.tasks, style) if gap.replayed else [],
        _figures(gap, style),
        note_lines(gap.notes, style),
        problem_lines(_too_wide(gap), style) if gap.too_wide else [],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def gap_json(gap: Gap) -> dict[str, Any]:
    return {
        "command": "gap",
        "ok": not gap.too_wide,
        "source": "replay" if gap.replayed else "ledger",
        **_tally_json(gap.tally),
        "max": gap.limit,
        "total": gap.total,
        "tasks": [task._asdict() for task in gap.tasks],
        "previous": _tally_json(Tally.of(gap.previous)) if gap.previous else None,
        "regressions": gap.regressions,
        "apart": gap.apart,
        "agents": {agent: _tally_json(tally) for agent, tally in by_agent(gap.tasks).items()},
        "notes": gap.notes,
    }


def _tally_json(tally: Tally) -> dict[str, Any]:
    return {"gap": tally.gap, **tally._asdict(), "interval": tally.interval}


def _table(tasks: list[Task], style: Style) -> list[str]:
    width = max(len(one_line(name, 40)) for name in ("task", *(task.id for task in tasks)))
    lines = [style("dim", f"{'task':<{width}}  first claim  commit   attempts")] if tasks else []
    for task in tasks:
        outcome = style(_COLOURS[task.outcome], f"{task.outcome:<11}")
        commit = (task.commit or "-")[:7]
        lines.append(
            f"{one_line(task.id, 40):<{width}}  {outcome}  {commit:<7}  {task.attempts:<8}  {_remark(task)}".rstrip()
        )
    return lines


def _remark(task: Task) -> str:
    labels = (
        _LABELS.get(task.source),
        task.suite_only and "suite only",
        task.regressions and "regressed later",
    )
    return one_line(
        " ".join([*(f"[{label}]" for label in labels if label), task.cause or task.note or ""]), 200
    )


def _commands(tasks: list[Task], style: Style) -> list[str]:
    """A gap means only as much as the commands that it was measured with."""
    users: dict[str, list[str]] = {}
    for task in tasks:
        for command in task.commands:
            users.setdefault(command, []).append(task.id)
    rows = []
    for command, ids in users.items():
        whose = "all" if len(ids) == len(tasks) else one_line(", ".join(ids), 60)
        rows.append(f"  {one_line(command, 300)}  {style('dim', f'({whose})')}")
    return ["Measured with:", *rows] if rows else []


def _figures(gap: Gap, style: Style) -> list[str]:
    if not gap.tasks:
        where = "No entry became done in the list's history."
        hint = "No task has been claimed yet. To measure git history instead: gate gap --replay"
        return [f"{style('bold', 'Verification gap: unknown.')} {where if gap.replayed else hint}"]
    tally = gap.tally
    lines = [f"{style('bold', 'Verification gap:')} {_share(tally)}"]
    if tally.interval:
        lines.append(f"  95% interval: {tally.interval[0]:.0%} to {tally.interval[1]:.0%}")
    lines.append(f"  window: the last {len(gap.tasks)} of {counted(gap.total, 'task')}")
    if gap.previous:
        lines.append(f"  the {len(gap.previous)} before: {_share(Tally.of(gap.previous))}")
    lines += [f"  {APART[reason]}, counted apart: {n}" for reason, n in gap.apart.items() if n]
    if gap.regressions:
        lines.append(f"  later regressions, counted apart: {gap.regressions}")
    return lines + [f"  {one_line(agent, 40)}: {_share(part)}" for agent, part in by_agent(gap.tasks).items()]


def _share(tally: Tally) -> str:
    undecided = f", {tally.undecided} undecided" if tally.undecided else ""
    if tally.gap is None:
        return f"unknown (none decided{undecided})"
    return f"{tally.gap:.0%} ({tally.refuted} of {tally.decided} refuted{undecided})"


def _too_wide(gap: Gap) -> Problem:
    return Problem(
        f"the gap is {gap.tally.gap:.3g}, above --max {gap.limit:g}",
        "Too many claims were false when they were first made.",
        "Look at the causes above. Rehearsing with `gate try` before claiming costs nothing.",
    )
