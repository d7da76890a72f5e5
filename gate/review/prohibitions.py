"""`forbid`: paths that the work must not touch, and patterns that it must not add."""

import re

from gate.project.criterion import Criterion, forbidden
from gate.review.code.work import ReviewedWork
from gate.review.verdicts import Quote, Verdict
from gate.system import globs

_PATH = re.compile(r"[\w.*?@\[\]{},-]*/[\w./*?@\[\]{},-]*|\*[\w.*{},-]+")
_ABOUT_COMMENTS = re.compile(
    r"#|//|/\\?\*|TODO|FIXME|XXX|HACK|noqa|nolint|ignore|disable|pragma", re.IGNORECASE
)


def breach(criterion: Criterion, work: ReviewedWork) -> Verdict | None:
    for kind, rule in forbidden(criterion.options.get("forbid")):
        touched = [path for path in work.paths if kind != "pattern" and globs.matches(path, [rule])]
        if touched:
            return Verdict(criterion, "missing", "gate", f"{touched[0]} was changed, and {rule} is forbidden")
        is_pattern = kind == "pattern" or (kind == "either" and not _is_path(rule, work))
        if is_pattern and (quote := _first_match(rule, work)):
            what = f"{quote.file}:{quote.line} matches the forbidden pattern {rule}"
            return Verdict(criterion, "missing", "gate", what, (quote,))
    return None


def _is_path(rule: str, work: ReviewedWork) -> bool:
    return _PATH.fullmatch(rule) is not None or work.source(rule) is not None


def _first_match(rule: str, work: ReviewedWork) -> Quote | None:
    """To write about a thing, in a comment or a manual, is not to use it."""
    try:
        pattern = re.compile(rule)
    except re.error:
        pattern = re.compile(re.escape(rule))
    for edit in work.written:
        source = edit.new
        lines = source.lines if _ABOUT_COMMENTS.search(rule) else source.code
        for number in sorted(edit.added) if source.role != "prose" else ():
            if rule in lines[number - 1] or pattern.search(lines[number - 1]):
                shown = "" if source.path in work.withheld else source.shown(number, comments=True)
                return Quote(source.path, number, shown, found=True)
    return None
