"""`app`, `setup`, `env` and the paths in manifests: what passed with the old ones must still pass with them."""

from collections.abc import Iterator
from dataclasses import replace

from gate.engine.experiments import Experiment, Observation, Step
from gate.engine.results import Expectation, Finding, Outcome
from gate.guards.context import GuardContext
from gate.guards.moves import followed, moves
from gate.guards.rules import failures
from gate.guards.rules.changes import BarChanges
from gate.guards.rules.config import Easing, expectation_of, finding_on
from gate.guards.rules.manifests import repointed
from gate.guards.rules.reruns import only_new_tests_fail
from gate.guards.rules.scripts import Way
from gate.guards.rules.settings import is_manifest
from gate.guards.rules.tasks import does_the_same, read_tasks
from gate.project.config import CONFIG_NAME, Config
from gate.syntax.change import FileChange
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY_PATHS = (
    "A manifest that names another file can put a stand-in before the checks, and hide the real code."
)


def inspect(context: GuardContext) -> Iterator[Finding]:
    yield from _old_settings(context)
    if any(is_manifest(file.path) for file in context.change.files):
        yield from _old_paths(context, BarChanges(context))


def _old_settings(context: GuardContext) -> Iterator[Finding]:
    old, new = context.baseline_config, context.project.config
    is_own = any(file.name == CONFIG_NAME for file in context.change.files)
    versions = {key: pair for key, pair in _versions(old, new).items() if is_own and pair[0] != pair[1]}
    if not versions and not old.setup:
        return
    bar = BarChanges(context)
    scripts = _scripts_of_setup(context, bar)
    keys = list(dict.fromkeys([*versions, "setup"] if scripts else versions))
    if not keys or not (steps := _steps(context, keys)):
        return
    moved = _after_moves(context, old)
    config = replace(new, **{key: getattr(moved, key) for key in keys})
    overlay = bar.rules(scripts).as_it_was
    experiment = Experiment("in the old surroundings", context.head, overlay, steps, config=config)
    if easing := _easing(context, experiment, keys):
        expectations = bar.expectations(scripts)
        texts = [[each.name, each.old, each.new] for each in expectations]
        finding = finding_on(context, easing, digest_of(["rules", "surroundings", versions, texts]))
        others = (expectation_of(context, key) for key in keys[1:])
        yield replace(finding, expectations=(*finding.expectations, *others, *expectations))


def _old_paths(context: GuardContext, bar: BarChanges) -> Iterator[Finding]:
    if not (texts := repointed(bar)):
        return
    names, config = [file.name for file in texts], context.project.config
    overlay = {file.path: text.encode() for file, text in texts.items()}
    # Only a `setup` that runs again installs what they name.
    with_setup = config if config.setup else None
    experiment = Experiment(
        "with the old paths", context.head, overlay, _steps(context, names), config=with_setup
    )
    if easing := _easing(context, experiment, names):
        shown = tuple(Expectation(file.name, text, bar.texts(file)[1]) for file, text in texts.items())
        swapped = [[each.name, sorted(set(each.old.split()) ^ set(each.new.split()))] for each in shown]
        # Old code that lacks a name, or cannot be installed, was left behind rather than stood in for.
        blocks = easing.blocks and not easing.is_misfit
        fix = (
            "Point it back, and make the code that it named pass."
            if blocks
            else "Make sure that it is meant."
        )
        problem = Problem(easing.error, _WHY_PATHS, fix, names[0], tail=easing.tail)
        digest = digest_of(["rules", "paths", swapped])
        yield Finding("block" if blocks else "warn", problem, digest=digest, expectations=shown)


def _steps(context: GuardContext, keys: list[str]) -> list[Step]:
    config = context.project.config
    steps = [] if keys == ["app"] else [Step.command(config.check)]
    steps += [Step.verification(result.feature) for result in context.results if not result.suite_only]
    return [*steps, Step.command(config.e2e, app=True)] if config.e2e and context.e2e else steps


def _versions(old: Config, new: Config) -> dict[str, list[object]]:
    """An app that is added replaces none, and when it counts as ready changes nothing that it serves."""
    runs = [old.app.run, new.app and new.app.run] if old.app else [None, None]
    return {"app": list(runs), "setup": [old.setup, new.setup], "env": [dict(old.env), dict(new.env)]}


def _scripts_of_setup(context: GuardContext, bar: BarChanges) -> list[FileChange]:
    """Those that changed. The versions that its manifests ask for are no part of the bar."""
    setup = context.baseline_config.setup
    used = bar.scripts.used_by([setup] if setup else [], context.project.prefix)

    def is_changed(file: FileChange) -> bool:
        use = used.files.get(file.old_path or "")
        if use and use.way is Way.RULES:
            old, new = (read_tasks(file.path, text) for text in bar.texts(file))
            return not does_the_same(old, new, used.tasks)
        return use is not None and use.way in (Way.RUN, Way.SOURCED)

    return list(filter(is_changed, bar.files))


def _after_moves(context: GuardContext, old: Config) -> Config:
    """Pointed at where the files that they name are now."""
    moved = moves(context, context.base, lambda *_: True)

    def follow(text: str) -> str:
        return followed(text, moved, context.project.prefix)

    return replace(
        old,
        app=old.app and old.app._replace(run=follow(old.app.run)),
        setup=old.setup and follow(old.setup),
        env={name: value and follow(value) for name, value in old.env.items()},
    )


def _easing(context: GuardContext, experiment: Experiment, keys: list[str]) -> Easing | None:
    """For the first step that passed on the baseline and now fails. Short of that, a warning."""
    seen = context.experiments.run(experiment)
    doubts = []
    for step, evidence in zip(experiment.steps, seen.steps, strict=False):
        alone, failed = replace(experiment, steps=[step]), Observation((evidence,))
        if failed.failure is None:
            continue
        what = " and ".join(f"`{key}`" for key in keys)
        who = f"{step.feature.id}'s " if step.feature else ""
        error = f"{what} changed, and with the baseline's version {who}{failures.described(failed.failure)}"
        is_misfit = failures.is_misfit(failed) or not _has_started(failed)
        easing = Easing(keys[0], error, tail=failures.tail_of_failure(failed), is_misfit=is_misfit)
        control = context.experiments.run(
            Experiment("on the baseline", context.base, {}, [step], config=context.baseline_config)
        )
        # A new feature may need a new package or variable, but hardly another app than one that works.
        is_held = control.outcome is Outcome.PASSED or (keys == ["app"] and _has_started(control))
        if not is_held:
            doubts.append(easing._replace(blocks=False))
        elif not only_new_tests_fail(context, alone, failed):
            return easing
    return next(iter(doubts), None)


def _has_started(seen: Observation) -> bool:
    return not any(item.detail.startswith("cannot start") for item in seen.evidence)
