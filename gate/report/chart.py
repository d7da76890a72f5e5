"""The gap over time. The lines stretch with the page; the labels are HTML, so they keep their size."""

from collections.abc import Sequence

from gate.gap.counting import WINDOW, Task, series
from gate.report.markup import Markup, moment, tag

_MOST_POINTS = 120
_MOST_MARKS = 60
_SIGNS = {"confirmed": "\N{CHECK MARK}", "refuted": "\N{MULTIPLICATION X}", "undecided": "?"}


def gap_chart(tasks: Sequence[Task]) -> Markup:
    # Over thousands of tasks, a window of ten would draw only noise.
    size = max(WINDOW, len(tasks) // 25)
    step = 1 + len(tasks) // _MOST_POINTS
    points = [(100 * (end - 0.5) / len(tasks), tally) for end, tally in series(tasks, size, step)]
    line = [(x, tally.gap) for x, tally in points if tally.gap is not None]
    bounds = [(x, tally.interval) for x, tally in points if tally.interval]
    if not line:
        return tag("p.empty", "No claim has been decided yet. The chart begins with the first `gate done`.")
    band = [*((x, high) for x, (_, high) in bounds), *((x, low) for x, (low, _) in reversed(bounds))]
    drawing = tag(
        "svg",
        tag("path.grid", d="M0 0H100M0 25H100M0 50H100M0 75H100M0 100H100"),
        tag("polygon.band", points=_points(band)),
        tag("polyline.line", points=_points(line)),
        viewBox="0 0 100 100",
        preserveAspectRatio="none",
        role="img",
        aria_label=f"The verification gap went from {line[0][1]:.0%} to {line[-1][1]:.0%} over {len(tasks)} tasks",
    )
    last = tag("i.last", style=f"left:{line[-1][0]:.2f}%;bottom:{line[-1][1]:.2%}")
    marks = [
        tag(f"span.{task.outcome}", _SIGNS[task.outcome], title=f"{task.id}: first claim {task.outcome}")
        for task in (tasks if len(tasks) <= _MOST_MARKS else ())
    ]
    return tag(
        "figure.chart",
        tag("div.scale", (tag("span", label) for label in ("100%", "50%", "0%"))),
        tag("div.plot", drawing, last),
        tag("div.marks", marks),
        tag("div.dates", moment(tasks[0].at), moment(tasks[-1].at)),
        tag(
            "figcaption",
            f"Refuted first claims among the {size} tasks up to each one. The band is the 95% interval.",
        ),
    )


def _points(points: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x:.2f},{100 * (1 - share):.1f}" for x, share in points)
