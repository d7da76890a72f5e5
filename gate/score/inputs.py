"""Where a scorecard's inputs come from and where it goes: flags, then a pipeline, then `gate.yaml`."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gate.project import scorecards
from gate.project.feature import Feature
from gate.project.project import Project
from gate.runners.coverage import USUAL_REPORTS
from gate.score import pipeline
from gate.score.pipeline import PipelineFolder, read_document
from gate.score.plan_documents import conditions
from gate.score.scorecard import PASS_MARK
from gate.system.errors import BadRequest

_PAPERWORK_NAMES = ("harness.md", "PLAN.md", "CHANGES.md", "deviations.md", "pipeline.json", "SCORE.md")


class ScoreOptions(NamedTuple):
    """What the command line says. Paths are absolute."""

    base: str | None = None
    pipeline: Path | None = None
    out: Path | None = None
    plan: Path | None = None
    coverage: Path | None = None


class Inputs:
    """Raises on a bad request, before anything has run."""

    def __init__(self, project: Project, feature: Feature, request: ScoreOptions) -> None:
        self._project, self._settings = project, project.config.score
        self.pass_mark: float = self._settings.get("pass", PASS_MARK)
        self.pipeline = PipelineFolder(request.pipeline) if request.pipeline else None
        self.harness = conditions(self.pipeline.harness) if self.pipeline else []
        self.out = self._output_folder(request)
        last = scorecards.last_iteration(self.out, feature.id)
        self.iteration = max(last + 1, self.pipeline.iteration if self.pipeline else 1)

        named = request.plan or (None if self.pipeline else self._configured("plan"))
        plan = named or (request.pipeline / pipeline.PLAN if request.pipeline else project.root / "PLAN.md")
        self.plan = read_document(plan, plan.name) if named or plan.is_file() else None
        beside_plan = self._configured("deviations") or plan.with_name("deviations.md")
        deviations = request.pipeline / pipeline.DEVIATIONS if request.pipeline else beside_plan
        self.deviations = read_document(deviations, deviations.name) if deviations.is_file() else ""

        report = request.coverage or self._configured("coverage")
        folders = dict.fromkeys((project.root / feature.contract.cwd, project.root))
        self._reports = (
            [report] if report else [folder / name for folder in folders for name in USUAL_REPORTS]
        )
        self._report_is_named = report is not None
        self._paperwork = [plan, deviations, *self._reports]
        self._paperwork += (
            [request.pipeline / path for path in pipeline.OWN_PATHS] if request.pipeline else []
        )

    def coverage_report(self) -> Path | None:
        """To be asked after the checks, which may write it."""
        if self._report_is_named:
            return self._reports[0]
        return max(filter(Path.is_file, self._reports), key=lambda file: file.stat().st_mtime, default=None)

    def is_paperwork(self, file: Path) -> bool:
        """It is about the work, and no part of it."""
        return any(file.is_relative_to(path) for path in self._paperwork)

    def names_paperwork(self, entry: str) -> bool:
        known = (*_PAPERWORK_NAMES, self._project.list_file.name)
        return PurePosixPath(entry).name in known or self.is_paperwork(self._project.root / entry)

    def _configured(self, key: str) -> Path | None:
        return (self._project.root / str(self._settings[key])).resolve() if key in self._settings else None

    def _output_folder(self, request: ScoreOptions) -> Path:
        if request.pipeline and request.out:
            raise BadRequest(
                "--out cannot be combined with --pipeline",
                why=f"The pipeline's next stage looks for the score under {pipeline.OUTPUT}.",
                fix="Leave out one of them.",
            )
        if request.pipeline:
            return request.pipeline / pipeline.OUTPUT
        folder = request.out or self._configured("out") or self._project.root
        scorecards.refuse_to_overwrite(folder)
        return folder
