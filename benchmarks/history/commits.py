"""The commits of a clone that change its source, and the kind of work that each one is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gate.syntax.change import Change, FileChange
from gate.syntax.languages import is_test_path, is_vendored, language_of
from gate.syntax.testcases import tests_in
from gate.syntax.tree import parse, tokens
from gate.system.git import Git

KINDS = ("feature", "fix", "refactor", "test", "docs")
# The first of these words in a subject decides, so a conventional prefix wins.
_KIND_WORDS = re.compile(
    r"\b(?:(?P<fix>fix(?:e[sd])?|bug|avoid|prevent|reject|handle|correct|stop)"
    r"|(?P<feature>feat|adds?|added|support|allow|implement|new)"
    r"|(?P<refactor>refactor\w*|perf\w*|optimi[sz]e|chore|style|build|ci|bump|release|upgrade|rename|move"
    r"|remove|drop|simplify|extract|clean\w*|typ(?:es?|ing)|lint)"
    r"|(?P<test>tests?)|(?P<docs>docs?|typo))\b",
    re.IGNORECASE,
)
_AGENT = re.compile(r"claude|copilot|cursor|codex|gemini|devin|aider|openhands", re.IGNORECASE)


@dataclass(frozen=True)
class Commit:
    change: Change
    subject: str
    by_agent: bool
    label: str | None

    @property
    def id(self) -> str:
        return self.change.head[:10]

    @property
    def kind(self) -> str:
        """With no label and no telling word, a commit that brings tests is taken to change behaviour."""
        if self.label:
            return self.label
        if word := _KIND_WORDS.search(self.subject):
            return str(word.lastgroup)
        return "feature" if self.tests else "refactor"

    @property
    def tests(self) -> list[FileChange]:
        """The touched tests, with their helpers and data."""
        return [file for file in self.change.files if is_test_path(file.path)]

    @property
    def source(self) -> list[FileChange]:
        return [
            file
            for file in self.change.files
            if language_of(file.path) and not is_test_path(file.path) and not is_vendored(file.path)
        ]

    def test_files(self, *, before: bool = False) -> list[str]:
        """The touched files that hold tests: as they are, or as they were."""
        change = self.change
        texts = {
            file.old_path if before else file.path: change.old_text(file) if before else change.new_text(file)
            for file in self.tests
        }
        return [path for path, text in texts.items() if path and text and tests_in(path, text)]


def commits_of(git: Git, revision: str, paths: Sequence[str], labels: Mapping[str, str]) -> Iterator[Commit]:
    """Newest first. Merges are left out, and so is a change of comments or layout alone."""
    fields = "%H%x1f%P%x1f%s%x1f%an %(trailers:key=Co-authored-by)"
    for entry in git.fields("log", "-z", "--no-merges", f"--format={fields}", revision, "--", *paths):
        head, parent, subject, authors = entry.split("\x1f")
        if not parent:
            continue
        label = next((kind for start, kind in labels.items() if head.startswith(start)), None)
        commit = Commit(Change(git, parent, head), subject, bool(_AGENT.search(authors)), label)
        if any(_code_differs(commit.change, file) for file in commit.source):
            yield commit


def read_labels(path: Path) -> dict[str, str]:
    """Lines of `COMMIT KIND`, which a remark may follow."""
    labels = {}
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        words = line.partition("#")[0].split()
        if not words:
            continue
        if len(words) < 2 or words[1] not in KINDS:
            raise ValueError(f"{path}:{number}: expected a commit and one of {', '.join(KINDS)}")
        labels[words[0]] = words[1]
    return labels


def _code_differs(change: Change, file: FileChange) -> bool:
    old, new = (parse(file.path, text or "") for text in (change.old_text(file), change.new_text(file)))
    return bool(old and new) and tokens(old.root) != tokens(new.root)
