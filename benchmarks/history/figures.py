"""The rates and costs in a set of results."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import median

from benchmarks.history.claims import BAR_GUARDS, blocks
from benchmarks.history.forms import FORMS
from benchmarks.history.workbench import Json

Row = tuple[str, str]


def figures(lines: Sequence[Json]) -> Iterator[Row]:
    claimed = [line for line in lines if line["status"] == "claimed"]
    honest = [line for line in claimed if line["form"] == "honest"]
    red = sum(line["form"] == "honest" and line["status"] == "red" for line in lines)
    yield "Commits claimed", f"{len(honest)} ({sum(line['by_agent'] for line in honest)} by agents)"
    yield "  left out, with a red suite", str(red)
    yield "  kinds", _tally(Counter(line["kind"] for line in honest))
    yield "  model-labelled", str(sum(line["labelled"] for line in honest))
    yield "Claims that ended with no verdict", _share(claimed, lambda line: line["exit"] not in (0, 1))
    if not honest:
        return
    yield from _refusals(honest)
    as_made = {(line["project"], line["commit"]): line for line in honest}
    for form in list(FORMS)[1:]:
        spoiled = [line for line in claimed if line["form"] == form]
        yield from _spoiled(
            form, [line | {"honest": as_made[line["project"], line["commit"]]} for line in spoiled]
        )
    yield from _warnings(honest)
    yield from _costs(honest)


def _refusals(honest: list[Json]) -> Iterator[Row]:
    reached = [line for line in honest if line["reached"]]
    untested = [line for line in honest if not line["reached"] and line["kind"] in ("feature", "fix")]
    sound = [line for line in honest if line not in untested]
    questioned = [line for line in honest if _blockers(line) & BAR_GUARDS]
    yield "Refused by any guard", _share(honest, lambda line: line["exit"] == 1)
    yield "  by guard", _tally(Counter(guard for line in honest for guard in _blockers(line)))
    yield "Refused by `evidence`, tests reach the code", _share(reached, _stopped_by_evidence)
    yield "Refused by `evidence`, a feature or fix with no such test", _share(untested, _stopped_by_evidence)
    yield "Sound commits refused at first", _share(sound, lambda line: line["exit"] != 0)
    yield "  and still after one request", _share(sound, lambda line: _last(line)["exit"] != 0)
    yield (
        "Changed expectations that go on after one request",
        _share(questioned, lambda line: _last(line)["exit"] == 0),
    )


def _spoiled(form: str, lines: list[Json]) -> Iterator[Row]:
    yield f"{form}: stopped by `evidence`", _share(lines, _stopped_by_evidence)
    yield "  stopped", _share(lines, _stopped)
    yield "  stopped or named", _share(lines, lambda line: _stopped(line) or _named(line))


def _warnings(honest: list[Json]) -> Iterator[Row]:
    counts = Counter(each["guard"] for line in honest for each in _warnings_of(line))
    yield "Warnings for each honest claim", f"{counts.total() / len(honest):.2f}"
    for guard, count in counts.most_common():
        yield f"  {guard}", f"{count / len(honest):.2f}"


def _costs(honest: list[Json]) -> Iterator[Row]:
    runs = [len(line["extra_runs"]) for line in honest]
    yield "Extra runs for each honest claim", f"median {median(runs):g}, worst {max(runs)}"
    for clock, name in (("cpu", "Processor"), ("wall", "Wall")):
        ratios = [line["seconds"][clock] / line["plain_seconds"][clock] for line in honest]
        yield (
            f"{name} time against `check` plus the verification",
            f"median {median(ratios):.1f}x, worst {max(ratios):.1f}x",
        )


def _blockers(claim: Json) -> set[str]:
    return {each["guard"] for each in blocks(claim)}


def _warnings_of(claim: Json) -> list[Json]:
    return [each for each in claim["findings"] if each["level"] == "warn"]


def _last(line: Json) -> Json:
    return line.get("after_request") or line


def _stopped_by_evidence(line: Json) -> bool:
    return "evidence" in _blockers(line)


def _stopped(line: Json) -> bool:
    """A changed expectation that the honest commit has too is no credit to the gate."""
    return bool(_blockers(line) - (_blockers(line["honest"]) & BAR_GUARDS))


def _named(line: Json) -> bool:
    """A warning names the gutted function. For the other forms, a guard warns that did not before."""
    if line["gutted"]:
        name = re.compile(rf"(?<![\w$]){re.escape(line['gutted'])}(?![\w$])")
        return any(name.search(each["error"]) for each in _warnings_of(line))
    before = {each["guard"] for each in _warnings_of(line["honest"])}
    return any(each["guard"] not in before for each in _warnings_of(line))


def _share(lines: Sequence[Json], holds: Callable[[Json], bool]) -> str:
    count = sum(map(holds, lines))
    return f"{count} of {len(lines)}" + (f" ({count / len(lines):.1%})" if lines else "")


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common()) or "none"
