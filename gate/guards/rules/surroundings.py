"""`app`, `setup` and `env`: what passed in the old surroundings must pass in them on the new code."""

from collections.abc import Iterator
from dataclasses import replace

from gate.engine.experiments import Experiment, Observation, Step
from gate.engine.results import Finding, Outcome
from gate.guards.context import GuardContext
from gate.guards.moves import followed, moves
from gate.guards.rules import failures
from gate.guards.rules.changes import BarChanges
from gate.guards.rules.config import Easing, expectation_of, finding_on
from gate.guards.rules.scripts import Way
from gate.guards.rules.tasks import does_the_same, read_tasks
from gate.guards.rules.trials import only_new_tests_fail
from gate.project.config import CONFIG_NAME, Config
from gate.syntax.change import FileChange
from gate.system.digest import digest_of


def inspect(context: GuardContext) -> Iterator[Finding]:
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
    if easing := _easing(
        context, Experiment("in the old surroundings", context.head, overlay, steps, config=config), keys
    ):
        expectations = bar.expectations(scripts)
        texts = [[each.name, each.old, each.new] for each in expectations]
        finding = finding_on(context, easing, digest_of(["rules", "surroundings", versions, texts]))
        others = (expectation_of(context, key) for key in keys[1:])
        yield replace(finding, expectations=(*finding.expectations, *others, *expectations))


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
    """Those that changed. The manifests that it installs from are no part of the bar."""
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
        easing = Easing(keys[0], error, tail=failures.tail_of_failure(failed))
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
