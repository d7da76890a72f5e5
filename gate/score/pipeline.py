"""The folder of a plan, generate, score pipeline, and its `pipeline.json`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gate.system import files
from gate.system.decoding import encode_like
from gate.system.errors import BadRequest
from gate.system.json_edit import JsonEditor
from gate.system.json_read import parse_json

STATE = "pipeline.json"
HARNESS = "agents/plan/harness.md"
PLAN = "agents/plan/PLAN.md"
CHANGES = "agents/generate/CHANGES.md"
DEVIATIONS = "agents/generate/deviations.md"
OUTPUT = "agents/score"
OWN_PATHS = (STATE, "agents/plan/", "agents/generate/", f"{OUTPUT}/")

_MAX_BYTES = 8 << 20
_WHY = "Only work that was planned, and that the generator has finished, can be scored."
_WRITTEN_BY = {STATE: "what sets the pipeline up", HARNESS: "the plan stage", CHANGES: "the generate stage"}


def read_document(file: Path, name: str, limit: int = _MAX_BYTES) -> str:
    return files.decode(files.read_bytes(file, name, limit), name, limit)


class PipelineFolder:
    def __init__(self, folder: Path) -> None:
        """Refuses a pipeline that is not ready to be scored."""
        self.folder = folder
        for name, stage in _WRITTEN_BY.items():
            if not (folder / name).is_file():
                raise BadRequest(f"is missing from {folder}", file=name, why=_WHY, fix=f"Run {stage} first.")
        state = self._state()[0]
        generate = state["agents"].get("generate")
        status = generate.get("status") if isinstance(generate, dict) else None
        if status != "completed":
            found = "not set" if status is None else f'"{status}"'
            error = f'agents.generate.status is {found}, not "completed"'
            raise BadRequest(error, file=STATE, why=_WHY, fix="Let the generate stage finish first.")
        self.iteration: int = state["iteration"] if type(state.get("iteration")) is int else 1
        self.harness = read_document(folder / HARNESS, HARNESS)

    def with_score(self, stage: Mapping[str, Any], event: Mapping[str, Any]) -> bytes:
        """`pipeline.json` as it is now, with `agents.score` set and one more entry of history."""
        state, source, content = self._state()
        earlier = state["agents"].get("score")
        editor = JsonEditor(source)
        editor.update(("agents",), {"score": {**(earlier if isinstance(earlier, dict) else {}), **stage}})
        if state.get("history") is None:
            editor.update((), {"history": [event]})
        else:
            editor.append(("history",), [event])
        return encode_like(content, editor.result())

    def _state(self) -> tuple[dict[str, Any], str, bytes]:
        content = files.read_bytes(self.folder / STATE, STATE, _MAX_BYTES)
        source = files.decode(content, STATE, _MAX_BYTES)
        state = parse_json(source, STATE)
        if not isinstance(state, dict) or not isinstance(state.get("agents"), dict):
            fix = 'Give it one: {"agents": {"generate": {"status": "completed"}}}'
            raise BadRequest(
                'has no "agents" object, so no agents.generate.status', file=STATE, why=_WHY, fix=fix
            )
        if not isinstance(state.get("history"), list | None):
            why = "The score is added to it, and nothing in it may be lost."
            raise BadRequest('"history" is not an array', file=STATE, why=why, fix="Make it one.")
        return state, source, content
