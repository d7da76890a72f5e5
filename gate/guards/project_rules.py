"""A project's own `rules:`, so that a review comment made twice becomes a check."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from gate.engine.results import Expectation, Finding
from gate.guards.context import GuardContext, note
from gate.project.config import CONFIG_NAME, Rule
from gate.syntax.change import FileChange
from gate.system import globs
from gate.system.digest import digest_of
from gate.system.errors import BrokenEnvironment, Problem

_PLACES_SHOWN = 20


def inspect(context: GuardContext) -> Iterator[Finding]:
    for rule in _in_force(context):
        findings = _command(context, rule, rule.run) if rule.run else _pattern(context, rule)
        for finding in findings:
            level = "warn" if finding.level == "block" and rule.level == "warn" else finding.level
            yield replace(finding, level=level, guard=f"rule:{rule.id}")


def _in_force(context: GuardContext) -> list[Rule]:
    """The baseline's as well as HEAD's, so that work cannot drop or soften the rule that it breaks."""
    strictest: dict[object, Rule] = {}
    for rule in (*context.project.config.rules, *context.baseline_config.rules):
        key = (rule.pattern, rule.run, rule.paths)
        if rule.level != "off" and (key not in strictest or strictest[key].level == "warn"):
            strictest[key] = rule
    return list(strictest.values())


def _covers(context: GuardContext, rule: Rule, path: str | None) -> bool:
    prefix = context.project.prefix
    if path is None or not path.startswith(prefix):
        return False
    return globs.in_scope(path.removeprefix(prefix), rule.paths)


def _pattern(context: GuardContext, rule: Rule) -> Iterator[Finding]:
    if not context.comparable:
        yield note(f"rule {rule.id} had no added lines to look at, for want of an earlier baseline")
        return
    places = list(_new_matches(context, rule))
    digest = digest_of(["rule", rule.pattern, [[path, text] for path, _, text in places]])
    for number, (path, line, text) in enumerate(places[:_PLACES_SHOWN], 1):
        more = f", as do {len(places) - number} more" if number == _PLACES_SHOWN < len(places) else ""
        error = f"an added line breaks rule {rule.id}{more}: it matches {rule.pattern}"
        problem = Problem(error, rule.why, rule.fix, path, line)
        yield Finding("block", problem, digest=digest, expectations=(Expectation(path, "", text),))


def _new_matches(context: GuardContext, rule: Rule) -> Iterator[tuple[str, int, str]]:
    """A line that left one covered place for another was not added."""
    pattern = re.compile(rule.pattern or "")
    # The settings hold the pattern itself.
    changes = [
        change for change in context.change.files if change.path != context.project.prefix + CONFIG_NAME
    ]
    removed: Counter[str] = Counter()
    added = []
    for change in changes:
        old = _matching(
            pattern, context.change.old_text(change) if _covers(context, rule, change.old_path) else None
        )
        new = _matching(
            pattern, context.change.new_text(change) if _covers(context, rule, change.path) else None
        )
        fresh = _added_among(context, change, new) if old and new else new
        kept = Counter(text for line, text in new.items() if line not in fresh)
        removed += Counter(old.values()) - kept
        added += [(change.path, line, text) for line, text in fresh.items()]
    for path, line, text in added:
        removed[text] -= 1
        if removed[text] < 0:
            yield path, line, text


def _matching(pattern: re.Pattern[str], text: str | None) -> dict[int, str]:
    lines = enumerate(text.replace("\r\n", "\n").removesuffix("\n").split("\n"), 1) if text else ()
    return {number: line.strip() for number, line in lines if pattern.search(line)}


def _added_among(context: GuardContext, change: FileChange, lines: dict[int, str]) -> dict[int, str]:
    return {number: lines[number] for number, _ in context.change.added_lines(change) if number in lines}


def _command(context: GuardContext, rule: Rule, command: str) -> Iterator[Finding]:
    if rule.paths and context.comparable:
        touched = (path for change in context.change.files for path in (change.path, change.old_path))
        if not any(_covers(context, rule, path) for path in touched):
            return
    check = context.session.run_command(f"rule {rule.id}", command)
    if check.problem is None:
        return
    context.session.stack.ensure_alive()
    # A rule that HEAD dropped may have lost its script with it, which is the work's doing.
    if check.broken and rule in context.project.config.rules:
        raise BrokenEnvironment.of(check.problem)
    problem = replace(check.problem, why=rule.why, fix=rule.fix)
    yield Finding("block", problem, digest=digest_of(["rule", command, context.content]))
