"""Planning everything first, so that a dry run and a real one cannot differ."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from gate.checks.make import goals_of
from gate.flows.derive.check import derive
from gate.flows.derive.files import Files
from gate.flows.derive.makefile import makefile_name, rules
from gate.flows.derive.services import find_migrations, find_services
from gate.flows.init import adoption, edits
from gate.flows.init.instructions import agents_edits, starter_list
from gate.flows.init.settings import settings_text
from gate.flows.init.targets import makefile_edits
from gate.model.config import CONFIG_NAME
from gate.model.setup import Change, Edit, Setup, Step
from gate.store.discovery import locate_or_place
from gate.store.ledger import LEDGER
from gate.store.local import local_folder
from gate.store.project import Project
from gate.workspace import interrupts
from gate.workspace.git import Git

Planner = Callable[[Project, Setup], Iterable[Edit]]
"""Writes nothing. It may add to the setup's notes. An edit that would change nothing is dropped."""


def init(
    start: Path,
    chosen_list: Path | None,
    *,
    dry_run: bool,
    more: Sequence[Planner] = (),
    basics: bool = True,
) -> Setup:
    """`more` plans further edits. Without `basics`, those are the only ones."""
    git = Git.containing(start)
    project = Project(git, *locate_or_place(git, start.resolve(), chosen_list))
    setup = Setup(project.list_name, dry_run)
    adopted = adoption.entries_to_adopt(project) if basics else None
    planners = [_basic_edits, *more] if basics else more
    planned = edits.needed(edit for planner in planners for edit in planner(project, setup))
    edits.require_writable([*planned, Edit(project.ledger.folder / "record", b"", "")], project.root)
    setup.changes = [edits.described(edit, project.root) for edit in planned]
    if adopted is not None:
        _describe_adoption(project, setup, adopted)
    if not dry_run:
        with interrupts.held():
            edits.apply(planned, lambda: local_folder(project.root))
            if adopted is not None:
                adoption.adopt(project, adopted)
    return setup


def _basic_edits(project: Project, setup: Setup) -> list[Edit]:
    files = Files.in_working_tree(project.git, project.prefix)
    planned = _makefile(project, files, setup) + _settings(project, files, setup)
    planned += agents_edits(project.root, project.list_name, project.config.check)
    if project.list_file.exists():
        setup.notes += _list_notes(project)
    else:
        planned.append(starter_list(project.list_file))
    setup.notes += [
        f"{name} was passed over, as it cannot be read: {why}" for name, why in files.unreadable.items()
    ]
    return planned


def _makefile(project: Project, files: Files, setup: Setup) -> list[Edit]:
    name, existing, config = makefile_name(files), rules(files), project.config
    derived = derive(files)
    setup.check, setup.e2e = derived.check, derived.e2e
    if "check" not in goals_of(config.check):
        setup.check = [Step(config.check, CONFIG_NAME)]
    elif "check" in existing:
        setup.check = [Step("make check", name)]
    else:
        setup.notes += derived.notes
    if config.e2e and "e2e" not in goals_of(config.e2e):
        setup.e2e = [Step(config.e2e, CONFIG_NAME)]
    elif "e2e" in existing:
        setup.e2e = [Step("make e2e", name)]
    if not setup.check:
        setup.notes.append(f"no lint, type or test command was found, so `check` fails until you edit {name}")
    return makefile_edits(project.root / name, existing, setup.check, setup.e2e)


def _settings(project: Project, files: Files, setup: Setup) -> list[Edit]:
    services, path = find_services(files), project.root / CONFIG_NAME
    if path.exists():
        setup.services = [service.name for service in project.config.services]
        return []
    setup.services = list(services.recognised)
    if services.others:
        names = ", ".join(services.others)
        setup.notes.append(f"left out of {services.file}: {names}. Add what tests need under `services`")
    named_list = project.list_name if project.list_name != "feature_list.json" else None
    e2e = "make e2e" if setup.e2e else None
    content = settings_text("make check", e2e, services, find_migrations(files), named_list)
    return [Edit(path, content.encode(), "the settings: what to run, and the services that it needs")]


def _list_notes(project: Project) -> list[str]:
    features, notes = project.features.features, project.features.notes()
    idle = [f.id for f in features if not f.contract.runnable and not f.suite_only]
    if idle and not project.config.suite_only:
        notes.append(
            f"{len(idle)} of {len(features)} entries have no command to run ({_some(idle)}), so they cannot be "
            f'proven. Give each a "verification", or set `suite_only: true` in {CONFIG_NAME}'
        )
    return notes


def _describe_adoption(project: Project, setup: Setup, entries: dict[str, str]) -> None:
    setup.legacy = list(entries)
    summary = f"the adoption record: {len(entries)} already marked done, now legacy"
    setup.changes.append(Change(f"{LEDGER}/", "create", summary))
    if early := adoption.not_done_on_the_base(project, entries):
        setup.notes.append(
            f"not yet done on the base branch: {_some(early)}. `gate verify` rejects an adoption that names "
            "them, so merge them first, or adopt on that branch"
        )


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:5]) + ", ..." * (len(ids) > 5)
