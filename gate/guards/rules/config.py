"""The part of the `rules` guard that is about settings of `gate.yaml` other than the checks themselves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gate.engine.results import Finding
from gate.guards.context import GuardContext
from gate.project.config import CONFIG_NAME
from gate.syntax.languages import is_code
from gate.system import globs
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY = "The baseline's gate.yaml sets the bar, so that work cannot lower it for itself."


def inspect(context: GuardContext) -> Iterator[Finding]:
    change = next((c for c in context.change.files if c.path == context.project.prefix + CONFIG_NAME), None)
    if change is None:
        return
    text = context.change.new_text(change) or ""
    for key, error, blocks, tail in (*_milder(context), *_old_migrations(context), *_old_isolation(context)):
        line = next((n for n, row in enumerate(text.splitlines(), 1) if row.startswith(f"{key}:")), 1)
        problem = Problem(error, _WHY, f"Put `{key}` back as it was.", CONFIG_NAME, line, tail)
        versions: Any = [
            repr(getattr(config, key)) for config in (context.baseline_config, context.project.config)
        ]
        finding = Finding("block", problem, digest=digest_of(["rules", key, versions]))
        yield (
            finding
            if blocks
            else replace(finding, level="warn", problem=replace(problem, fix="Make sure that it is meant."))
        )


def _milder(context: GuardContext) -> Iterator[tuple[str, str, bool, str]]:
    old, new = context.baseline_config, context.project.config
    had_settings = context.project.had_settings(context.base)
    if not old.suite_only and new.suite_only and any(result.suite_only for result in context.results):
        # On a project's own line of work, this is a choice made while adopting the gate.
        upstream = had_settings and context.baseline is not None and context.baseline.upstream
        yield "suite_only", "suite_only was switched on, and without it there is nothing to run", upstream, ""
    if new.volatile != old.volatile:
        rewritten = [
            path.removeprefix(context.project.prefix) for path in context.session.tree.changed_files()
        ]
        if code := [path for path in rewritten if is_code(path) and not globs.matches(path, old.volatile)]:
            yield "volatile", f"the run rewrites {', '.join(code[:5])}, which was made volatile", True, ""
    if had_settings and (added := [path for path in new.link if path not in old.link]):
        brings_code = any(map(is_code, added))
        yield "link", f"the checks now rest on {', '.join(added)}, which no commit holds", brings_code, ""
    if had_settings and (
        milder := [n for n, level in new.guards.items() if level not in ("block", old.guards.get(n))]
    ):
        yield "guards", f"{', '.join(milder)} will not block once this is the baseline", False, ""


def _old_migrations(context: GuardContext) -> Iterator[tuple[str, str, bool, str]]:
    old, session = context.baseline_config.migrations, context.session
    if old is None or old == context.project.config.migrations:
        return
    with session.world(session.workdir) as (_, workdir):
        for command in (old.up, old.down, old.up) if old.down else (old.up,):
            check = session.runner.run("the baseline's migrations", command, workdir, workdir.env)
            if not check.passed:
                error = f"the migrations changed, and the baseline's `{check.shown}` {check.failure_reason}"
                yield "migrations", error, True, check.tail
                return


def _old_isolation(context: GuardContext) -> Iterator[tuple[str, str, bool, str]]:
    config = context.project.config
    had_settings = context.project.had_settings(context.base)
    if not had_settings or config.isolation != "in-place" or context.baseline_config.isolation == "in-place":
        return
    runs = [
        (None, config.check),
        *((r.feature, c) for r in context.results for c in r.feature.contract.commands),
    ]
    with context.session.variant(context.head) as workdir:
        for feature, command in runs:
            check = context.session.rerun("in a clean checkout", command, feature, workdir)
            if not check.passed:
                error = f"isolation was switched off, and in a clean checkout `{check.shown}` {check.failure_reason}"
                yield "isolation", error, True, check.tail
                return
