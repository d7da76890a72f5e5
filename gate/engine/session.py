"""All that one run has set up: its tree, its services and its logs."""

import itertools
import os
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeVar, cast

from gate.engine import trees
from gate.engine.borrow import venv_beside
from gate.engine.checkout import Unusable
from gate.engine.leftovers import Leftovers
from gate.engine.machine_faults import WHY, Ending
from gate.engine.migrating import held_to_our_database
from gate.engine.old_servers import OldServers
from gate.engine.results import Check
from gate.engine.runner import Runner
from gate.engine.slots import slot_for
from gate.engine.snapshots import Written
from gate.project.config import App, Config, Service
from gate.project.feature import Feature
from gate.project.local import new_log_folder
from gate.project.masking import redactor_for, secrets_of
from gate.project.project import Project
from gate.services import lifecycle
from gate.services.addresses.redirect import OwnAddresses
from gate.services.interface import AppFailed, NotStarted, Snapshot, Stack, World
from gate.services.usage import Usage
from gate.system import interrupts
from gate.system.errors import BrokenEnvironment, GateError, Problem
from gate.system.git import Git
from gate.system.log import tail_of
from gate.system.redact import Redactor
from gate.system.scratch import RunFolder, new_run, remove_tree, sweep_dead_runs
from gate.system.workdir import Workdir
from gate.terminal.progress import Progress

_T = TypeVar("_T")
# Tools that a copy is lent, and caches that no command needs.
_NOT_BUILT = frozenset(
    ".gate .venv node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .import_linter_cache "
    ".hypothesis .coverage".split()
)


@dataclass
class ServiceEnv:
    """A world of its own, with the app running in it."""

    env: Mapping[str, str]
    """The whole environment of a command in it."""
    usage: list[Usage] = field(default_factory=list)
    """Filled in when the block ends, as is the app's output."""
    app_tail: str = ""


class Session:
    stack: Stack
    """Set by `start_services`."""

    def __init__(
        self,
        project: Project,
        run: RunFolder,
        logs: Path,
        progress: Progress,
        cleanup: ExitStack,
        also_withheld: Sequence[Service],
    ) -> None:
        self.project, self.run, self.progress = project, run, progress
        self.git: Git = project.git
        """Where variants come from. In a rehearsal it can also see the working tree's snapshot."""
        self.tree = trees.working_tree(project, run, None)
        self.own_addresses = OwnAddresses(project.config, self.workdir, also_withheld)
        self.runner = Runner(project, run.folder, logs, Redactor(), self.own_addresses)
        self.setup_checks: list[Check] = []
        self.migrated_ours = False
        """Whether the migrations were seen to use the run's services, and not a database of the user's."""
        self.build_output: list[str] = []
        """What the tree had after `check` beyond the commit, its tools and `link`: a fresh copy lacks it."""
        self.written: dict[str | None, Written] = {}
        """What the check (None) and each feature wrote that their tests may compare with."""
        self._cleanup = cleanup
        self._redirected: list[str] = []
        self._snapshot: Snapshot | None = None
        self._memo: dict[Hashable, object] = {}
        self._variant_numbers = itertools.count(1)
        self._secrets = secrets_of(project)
        self._learn_secrets(frozenset())

    @property
    def workdir(self) -> Workdir:
        return self.tree.workdir

    @property
    def has_services(self) -> bool:
        """Whether `start_services` has succeeded."""
        return hasattr(self, "stack")

    @property
    def redactor(self) -> Redactor:
        return self.runner.redactor

    def check_out(self, commit: str) -> None:
        """Until this is called, commands run in the working tree."""
        self.runner.faults.servers = OldServers()
        if self.project.config.isolation == "in-place":
            self.tree = trees.working_tree(self.project, self.run, commit)
            return
        if self.run.folder.is_relative_to(self.project.git.top):
            raise BrokenEnvironment(
                "the temporary folder is inside the repository",
                why="A checkout there would pick up the working tree's settings from its parent folders.",
                fix="Point TMPDIR at a folder outside the repository.",
            )
        with self.progress.step("checkout"):
            self.tree = self._clean_tree(commit)
        self.runner.faults.judged_trees.add(self.workdir.top)
        self._learn_secrets(frozenset())

    def start_services(self, jobs: int = 1) -> None:
        stack = lifecycle.open_stack(
            self.project.config, self.workdir, self.run, origin=self.project.root, jobs=jobs
        )
        progress = self.progress if self.project.config.services else Progress()
        if app := self.project.config.app:
            self.require_safe(app.run)
        with progress.step("services"), self.own_addresses.as_written(self.workdir):
            self.stack = self._cleanup.enter_context(stack)
        self._learn_secrets(self.stack.secrets)
        self._redirected = self.own_addresses.notes(self.workdir)

    @property
    def service_notes(self) -> list[str]:
        return [*self.stack.notes, *self._redirected]

    def require_safe(self, command: str, folder: Path | None = None) -> None:
        """For a command that the runner does not start. Raises if it would reach the developer's own servers."""
        for hazard in self.own_addresses.hazards(command, self.workdir, folder):
            raise hazard.refusal()

    @contextmanager
    def world(self, workdir: Workdir, snapshot: Snapshot | None = None) -> Iterator[tuple[World, Workdir]]:
        """Yields it with `workdir` as commands get it there. With no snapshot, its databases are empty."""
        with self.stack.world(snapshot) as world, self.own_addresses.pointed_at(world, workdir) as env:
            yield world, workdir._replace(env=env)

    def migrate(self) -> Check | None:
        """Every later world starts as a copy of the result."""
        if not self.project.config.migrations:
            return None
        with self.progress.step("migrations"):
            check, self._snapshot = self._migrated(self.workdir)
        return check

    @contextmanager
    def service_env(
        self,
        feature: Feature | None = None,
        workdir: Workdir | None = None,
        *,
        app: bool | App = True,
        snapshot: Snapshot | None = None,
    ) -> Iterator[ServiceEnv]:
        """The database is a copy of `snapshot`, or of the run's own. `app` may name another. Raises AppFailed."""
        workdir, snapshot = workdir or self.workdir, snapshot or self._snapshot
        log = self.runner.new_log("app") if isinstance(app, App) or (app and self._has_app) else None
        process = self.project.config.app if log else None
        if process and (hazards := self.own_addresses.hazards(process.run, workdir)):
            raise NotStarted.of(hazards[0].refusal().problem)
        with self.world(workdir, snapshot) as (world, workdir):
            with ExitStack() as running:
                try:
                    app_env = running.enter_context(_started(app, world, workdir, log)) if log else {}
                except AppFailed as failure:
                    raise self._app_failure(failure.problem, workdir) from None
                service_env = ServiceEnv({**workdir.env, **app_env})
                if services := feature.contract.services if feature else ():
                    world.start_counting()
                yield service_env
            service_env.usage = world.usage(services) if services else []
        service_env.app_tail = self.redactor.text(tail_of(log, 10)) if log else ""

    def snapshot_for(self, workdir: Workdir, limit: float | None = None) -> Snapshot | None:
        """A database made by a copy's own migrations. Raises AppFailed."""
        if not self.project.config.migrations:
            return None
        check, snapshot = self._migrated(workdir, limit)
        if check.problem:
            raise (NotStarted if check.broken else AppFailed).of(check.problem)
        return snapshot

    def run_command(self, name: str, command: str, *, app: bool = False) -> Check:
        """One of the project's own commands in the run's tree, with a fresh database and mailbox."""
        try:
            with self.progress.step(name), self.service_env(app=app) as service_env:
                return self.runner.run(name, command, self.workdir, service_env.env)
        except AppFailed as failure:
            return self.runner.unstarted(name, command, failure.problem)

    def note_build_output(self) -> None:
        """Called once `check` has run."""
        linked = {self.project.prefix + path.strip("/") for path in self.project.config.link}
        git = Git(self.workdir.top)
        others = git.fields("ls-files", "-z", "--others", "--directory", "--no-empty-directory")
        paths = map(PurePosixPath, others)
        self.build_output = [str(p) for p in paths if str(p) not in linked and _NOT_BUILT.isdisjoint(p.parts)]

    def once(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        """The run's memo: equal keys get the first answer."""
        if key not in self._memo:
            self._memo[key] = compute()
        return cast(_T, self._memo[key])

    def rerun(
        self,
        name: str,
        command: str,
        feature: Feature | None = None,
        workdir: Workdir | None = None,
        *,
        env: Mapping[str, str] | None = None,
        migrate: bool = False,
        app: bool = False,
    ) -> Check:
        """One more command in a fresh world, as the feature's own would run; with none, as `check` would."""
        cwd, timeout = (feature.contract.cwd, feature.timeout) if feature else (".", None)
        try:
            with (
                self.progress.step(name),
                self.service_env(
                    feature,
                    workdir,
                    app=app or bool(feature),
                    snapshot=self.snapshot_for(workdir or self.workdir) if migrate else None,
                ) as service_env,
            ):
                full_env = {**service_env.env, **(env or {})}
                check = self.runner.run(
                    name, command, workdir or self.workdir, full_env, cwd=cwd, timeout=timeout
                )
        except AppFailed as failure:
            check = self.runner.unstarted(name, command, failure.problem)
        if not check.passed:
            self.stack.ensure_alive()
        return check

    @contextmanager
    def variant(
        self, commit: str, files: Mapping[str, bytes | None] | None = None, config: Config | None = None
    ) -> Iterator[Workdir]:
        """Another checkout with this run's tools. `files`, by path from the top, replace or (None) remove.

        With `config`, it gets that `env`, and that `setup` runs in it. Raises AppFailed if the setup fails.
        """
        project = self.project
        if config:
            project = Project(project.git, project.root, project.list_file, config)
        set_up = partial(self._set_up_variant, config.setup or "") if config else None
        folder = self.run.folder / f"variant-{next(self._variant_numbers)}"
        folder.mkdir(mode=0o700)
        try:
            workdir = trees.variant_tree(project, self.git, self.workdir, commit, files or {}, folder, set_up)
            base = self.workdir.env.get("GATE_BASE")
            yield workdir._replace(env={**workdir.env, "GATE_BASE": base}) if base is not None else workdir
        finally:
            remove_tree(folder)

    def copy_tree(self) -> Workdir:
        """For features that run beside those in the run's own tree. What they change counts as changed there."""
        folder = self.run.folder / f"job-{next(self._variant_numbers)}"
        folder.mkdir(mode=0o700)
        main = self.tree
        with self.own_addresses.as_written(main.workdir):
            copy = trees.copied_tree(self.project, self.run, main, self.build_output, folder)
        self.tree = main._replace(
            changed_files=lambda: sorted({*main.changed_files(), *copy.changed_files()})
        )
        self.runner.faults.judged_trees.add(copy.workdir.top)
        self._learn_secrets(frozenset())
        return copy.workdir

    def leftovers(self, commit: str, workdir: Workdir | None = None) -> Leftovers:
        top = (workdir or self.workdir).top
        names = self.once(
            (Leftovers, commit), lambda: self.git.fields("ls-tree", "-r", "-d", "-z", "--name-only", commit)
        )
        folders = (name for name in names if ".gate" not in name.split("/"))
        return Leftovers(top, folders, removable=top != self.project.git.top)

    def begin_experiments(self) -> list[str]:
        """From here on a machine's fault ends the run, whichever guard meets it. Returns notes on the run so far."""
        faults = self.runner.faults
        faults.judged_trees.clear()
        return faults.servers.notes if faults.servers else []

    def set_base(self, commit: str) -> None:
        self.export("GATE_BASE", commit)

    def export(self, name: str, value: str) -> None:
        """For every later command in this tree."""
        self.tree = self.tree._replace(workdir=self.workdir._replace(env={**self.workdir.env, name: value}))

    def require_own_code(self) -> None:
        """Raises if a command called a server from before the run, or imported code from the user's tree."""
        if servers := self.runner.faults.servers:
            config = self.project.config
            external = self.has_services and self.stack.backend == "external"
            meant = self.workdir.env.values() if external else filter(None, config.env.values())
            servers.require_unused(self.project.git.top, self.workdir.top, meant)
        try:
            leaked_imports = set(
                os.fsdecode((self.run.folder / "leaked-imports").read_bytes()).split("\0")[:-1]
            )
        except FileNotFoundError:
            return
        if tracked := [
            path
            for path in sorted(leaked_imports)
            if (self.workdir.top / path).is_file() and "node_modules" not in path
        ]:
            raise BrokenEnvironment(
                f"a check imported {tracked[0]} from your working tree, not from the tree being judged",
                why="It would prove the working tree, and say nothing about the commit.",
                fix="Remove the absolute path that leads there, or give the checkout an environment of its own "
                "with `setup:` in gate.yaml.",
            )

    @property
    def _has_app(self) -> bool:
        config = self.project.config
        return config.app is not None or any(service.kind == "app" for service in config.services)

    def _clean_tree(self, commit: str) -> trees.RunTree:
        while True:
            # An error discards the slot, so the next round has another, or an empty one.
            with suppress(Unusable), ExitStack() as holding:
                slot = holding.enter_context(slot_for(self.project.root))
                tree = trees.clean_tree(self.project, self.run, commit, slot, self._set_up)
                self._cleanup.push(holding.pop_all())
                return tree

    def _migrated(self, workdir: Workdir, limit: float | None = None) -> tuple[Check, Snapshot | None]:
        assert self.project.config.migrations
        command, services = self.project.config.migrations.up, self.project.config.services
        with self.world(workdir) as (world, inside):
            check = self.runner.run("migrations", command, inside, inside.env, limit=limit)
            usage = world.usage([service.name for service in services])
            if workdir is self.workdir:
                self.migrated_ours = any(each.used for each in usage)
            check = held_to_our_database(check, services, usage)
            return check, world.snapshot() if check.passed else None

    def _app_failure(self, problem: Problem, workdir: Workdir) -> GateError:
        ending = Ending("", None, problem.tail, workdir.top, workdir.project)
        if fault := self.runner.faults.cause_of(ending, "app"):
            return BrokenEnvironment(f"the app {fault.cause}", why=WHY, fix=fault.fix, tail=problem.tail)
        return AppFailed.of(self.redactor.problem(problem))

    def _set_up(self, workdir: Workdir) -> None:
        self.runner.faults.judged_trees.add(workdir.top)
        with self.progress.step("setup"):
            check = self.runner.run("setup", self.project.config.setup or "", workdir)
        self.setup_checks.append(check)
        if check.problem and check.broken:
            raise BrokenEnvironment.of(check.problem)
        if check.problem:
            raise BrokenEnvironment(
                check.problem.error,
                why="Without its environment the checkout cannot be judged.",
                fix="Mend `setup` in gate.yaml. It must build an environment inside the checkout, such as .venv.",
                tail=check.tail,
                log=check.log,
            )

    def _set_up_variant(self, command: str, workdir: Workdir) -> None:
        if problem := self.runner.run("setup in a copy", command, workdir).problem:
            raise AppFailed.of(problem)

    def _learn_secrets(self, of_services: frozenset[str]) -> None:
        self._secrets |= of_services
        places = {self.run.folder: "<run>"}
        for top in self.runner.faults.judged_trees:
            places |= {top: ".", venv_beside(top): "<venv>"}
        self.runner.redactor = redactor_for(self.project, self._secrets, places)


def _started(
    app: bool | App, world: World, workdir: Workdir, log: Path
) -> AbstractContextManager[Mapping[str, str]]:
    if not isinstance(app, App):
        return world.app(workdir, log)
    from gate.services.app import run_app

    return run_app(app, workdir._replace(env=world.environment(workdir.env)), log)


@contextmanager
def open_session(
    project: Project, progress: Progress, *, logs: Path | None = None, also_withheld: Sequence[Service] = ()
) -> Iterator[Session]:
    """Logs go under `.gate/local/` unless another folder is given.

    `also_withheld` are services that are not started, though the developer's own of those kinds stay out of reach.
    """
    sweep_dead_runs(lifecycle.release)
    with new_run() as run:
        cleanup = ExitStack()
        try:
            yield Session(
                project, run, logs or new_log_folder(project.root, run.id), progress, cleanup, also_withheld
            )
        except BaseException as error:
            with interrupts.held():
                cleanup.__exit__(type(error), error, error.__traceback__)
            raise
        with interrupts.held():
            cleanup.close()
