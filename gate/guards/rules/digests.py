"""The digest of a change to a command's bar.

Stored approvals depend on every detail here, the lists of names included. Those decide nothing about the work.
"""

import hashlib
import re

from gate.guards.rules.changes import BarChange, BarChanges
from gate.guards.rules.commands import HeldCommand
from gate.guards.rules.settings import settings_in
from gate.syntax.change import FileChange
from gate.syntax.languages import language_of
from gate.system.digest import digest_of
from gate.system.git import chunks_of

_CHECKING_NAME = re.compile(
    r"test|verif|check|e2e|smoke|spec|lint|accept|(?:^|/)(?:ci|[Mm]akefile|package\.json)"
)
_ENTRY_POINT = re.compile(r"(?!(scripts?|tools?)/)(src/.*|(.*/)?(__main__|main|cli|app|index|server)\.\w+)")


def digest_and_files(
    bar: BarChanges, command: HeldCommand, failed: str, change: BarChange, prefix: str
) -> tuple[str, list[FileChange]]:
    """`failed` is the text of the command that failed. The files are all that an approval would cover."""
    about = [command.feature.id, failed] if command.feature else [*command.texts, command.successor]
    together = _named_together(bar, command, failed if command.feature else command.texts[0], prefix)
    files = together if set(change.files) <= set(together) else change.files
    return digest_of(["rules", about, repr([_versions(bar, file) for file in files])]), files


def _named_together(bar: BarChanges, command: HeldCommand, text: str, prefix: str) -> list[FileChange]:
    """A command's changed settings and scripts share one digest."""
    called, shadows = bar.scripts.called_by(text, command.folder), bar.shadows(command)
    scripts = []
    for file in bar.files:
        name = file.path.removeprefix(prefix)
        is_named_as_check = bool(_CHECKING_NAME.search(name))
        if command.feature:
            counts = is_named_as_check and file.old_path is not None
        else:
            counts = is_named_as_check or not (language_of(name) and _ENTRY_POINT.fullmatch(name))
        if counts and (file.old_path in called or file.path in called or file in shadows):
            scripts.append(file)
    if not command.feature:
        return list(dict.fromkeys([*bar.settings, *scripts]))
    runs_tests = any(check.command == text and check.tests for check in command.today)
    return list(dict.fromkeys([*scripts, *(bar.settings if runs_tests and command.holds_settings else ())]))


def _versions(bar: BarChanges, file: FileChange) -> list[object]:
    versions: list[object] = [file.path]
    for files, path in ((bar.old, file.old_path or ""), (bar.new, file.path)):
        text, content = files.text(path), files.content(path)
        versions.append(_hash_of(content) if text is None and content else settings_in(path, text) or text)
    return versions


def _hash_of(content: bytes) -> str:
    digest = hashlib.sha256()
    for chunk in chunks_of(content):
        digest.update(chunk)
    return digest.hexdigest()
