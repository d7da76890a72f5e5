"""What `gate verify` leaves for a CI system: report files, and on GitHub a summary and annotations."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gate.claims.output.junit import refusal_junit, run_junit
from gate.claims.output.markdown import refusal_markdown, run_markdown
from gate.claims.output.run_text import failures_of
from gate.cli.invocation import GlobalOptions
from gate.engine.results import BranchFeature, RunResult
from gate.project.outputs import writing_output
from gate.system.errors import GateError, Problem
from gate.terminal import github

_Tagged = list[tuple[Problem, str]]


@contextmanager
def reporting(
    invocation: GlobalOptions, junit: Path | None, markdown: Path | None
) -> Iterator[Callable[[RunResult], None]]:
    """Yields what publishes a result. A run that ends without one is published as that."""
    reports = _Reports(invocation, junit, markdown)
    try:
        yield reports.publish
    except BaseException as error:
        with suppress(OSError):
            reports.publish_refusal(error.problem if isinstance(error, GateError) else _unfinished())
        raise


class _Reports:
    def __init__(self, invocation: GlobalOptions, junit: Path | None, markdown: Path | None) -> None:
        self._invocation = invocation
        self._junit, self._markdown = (
            path and _cleared(invocation.folder / path) for path in (junit, markdown)
        )

    def publish(self, run: RunResult) -> None:
        warnings = [(_unproven(each), "") for each in run.branch if each.is_unfinished and not each.problem]
        warnings += [(f.problem, f.guard) for f in run.all_findings if f.level == "warn"]
        errors = [(f.problem, f.guard) for f in failures_of(run)]
        self._write(lambda: run_junit(run), lambda: run_markdown(run), errors, warnings)

    def publish_refusal(self, problem: Problem) -> None:
        self._write(lambda: refusal_junit(problem), lambda: refusal_markdown(problem), [(problem, "")], [])

    def _write(
        self, junit: Callable[[], str], markdown: Callable[[], str], errors: _Tagged, warnings: _Tagged
    ) -> None:
        for path, render in ((self._junit, junit), (self._markdown, markdown)):
            if path:
                _put(path, render(), "w")
        # With --json, stdout is one document. The runner reads commands from both streams.
        stream = sys.stderr if self._invocation.as_json else sys.stdout
        if not isinstance(stream, github.DefusedStream):
            return
        path_in_repo = self._locator()
        for level, problems in (("error", errors), ("warning", warnings)):
            for command in github.annotations(level, problems, path_in_repo):
                stream.issue(command)
        summary = os.environ.get("GITHUB_STEP_SUMMARY")
        if summary and Path(summary) != self._markdown:
            try:
                _put(Path(summary), f"\n{markdown()}", "a")
            except OSError as error:
                print(f"gate: the step summary was not written: {error.strerror}", file=sys.stderr)

    def _locator(self) -> Callable[[str], str]:
        """Annotations name files from the repository's top folder."""
        try:
            project = self._invocation.project()
        except GateError:
            return str
        return lambda name: (
            os.path.normpath(project.prefix + name) if (project.root / name).exists() else name
        )


def _cleared(path: Path) -> Path:
    """An earlier report must neither outlive a killed run nor count as an uncommitted change."""
    with writing_output(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() or path.is_dir() or not path.exists():
            path.write_bytes(b"")
            if not path.is_symlink():
                path.unlink()
    return path


def _put(path: Path, text: str, mode: str) -> None:
    with path.open(mode, encoding="utf-8", errors="replace") as file:
        file.write(text)


def _unproven(feature: BranchFeature) -> Problem:
    return Problem(
        f"{feature.id}: {feature.summary}",
        "The merge runs only features that are passing, so it says nothing for this one.",
        "Prove it with `gate done`, or merge knowing that it is unfinished.",
    )


def _unfinished() -> Problem:
    return Problem(
        "the run did not finish", "A run that did not finish proves nothing.", "See the job's log."
    )
