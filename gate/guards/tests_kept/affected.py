"""Which old tests a change could have eased, and which of the project's commands may run them."""

import posixpath
from collections.abc import Iterator

from gate.guards.context import GuardContext
from gate.guards.testing.located import Located
from gate.guards.testing.own import named_files, named_tests
from gate.guards.testing.work import Work, test_files_at, tests_at
from gate.project.feature import Contract, Feature

Command = tuple[Feature | None, str]


def affected_tests(context: GuardContext, work: Work) -> tuple[list[Located], set[str]]:
    """The old tests that the change could have eased, and the changed files that only a command can try."""
    old = list(work.old_tests)
    holders = {each.path for each in old}
    changed = {
        c.old_path or c.path for c in work.test_changes if c.old_path or c.path.endswith("conftest.py")
    }
    support = changed - holders
    if not support:
        return old, set()
    files = test_files_at(context, work.since)
    sources = context.git.read_many(work.since, files)
    users = {path: _users_of(path, sources) for path in support}
    more = tests_at(context, work.since, {user for found in users.values() for user in found} - holders)
    tested = {each.path for each in (*old, *more)}
    unread = {path for path in support if not users[path] & tested or _may_be_run(context, path)}
    return old + more, unread


def _may_be_run(context: GuardContext, path: str) -> bool:
    lists = filter(None, [context.baseline_list, context.project.features])
    commands = ((f, command) for each in lists for f in each.features for command in commands_of(f))
    name = posixpath.basename(path)
    return any(
        name in command and path in named_files(context, feature, command) for feature, command in commands
    )


def _users_of(path: str, sources: dict[str, bytes]) -> set[str]:
    """The test files that mention a helper or a data file, or else those around it."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0].encode(errors="replace")
    if name.endswith(".md"):
        return {file for file, content in sources.items() if name.encode(errors="replace") in content}
    if name not in ("conftest.py", "__init__.py") and stem:
        mentions = {file for file, content in sources.items() if stem in content and file != path}
        if any("test" in posixpath.basename(file).replace("conftest", "") for file in mentions):
            return mentions
    while folder and not any(file.startswith(f"{folder}/") and file != path for file in sources):
        folder = posixpath.dirname(folder)
    return {file for file in sources if file.startswith(f"{folder}/" if folder else "")}


def project_commands(context: GuardContext, work: Work, unread: set[str]) -> Iterator[Command]:
    yield None, context.baseline_config.check
    if context.baseline_config.e2e:
        # Run as a feature would be, which gives it the app.
        yield Feature("e2e", Contract()), context.baseline_config.e2e
    affected = unread | {each.path for each in work.old_tests}
    seen = {context.baseline_config.check, context.baseline_config.e2e}
    for feature in context.baseline_list.features if context.baseline_list else ():
        for command in commands_of(feature):
            names_it = affected & named_files(context, feature, command)
            is_broad = (
                feature.state == "passing"
                and not named_tests(context, feature, command)
                and "test" in command
            )
            if command not in seen and (names_it or is_broad):
                seen.add(command)
                yield feature, command


def commands_of(feature: Feature) -> list[str]:
    criteria = [c for c in feature.contract.criteria if c.required and not c.options.get("exit")]
    return [*feature.contract.commands, *(c.options["run"] for c in criteria if "run" in c.options)]
