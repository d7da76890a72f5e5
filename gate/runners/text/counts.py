"""Summaries of the form `1 failed, 2 passed`."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from gate.runners.report import TestCase, TestReport

_KINDS = {
    "passed": "passed passing xpassed flaky",
    "failed": "failed failing error errors interrupted",
    "skipped": "skipped xfailed todo pending ignored expected did",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}


def tally(runner: str, summaries: Iterable[str], cases: Iterable[TestCase] = ()) -> TestReport:
    counts: Counter[str] = Counter()
    for summary in summaries:
        for number, word in re.findall(r"\b(\d{1,9}) ([a-z]+)", summary):
            counts[_KIND_OF.get(word, "")] += int(number)
    named = tuple(replace(case, runner=runner) for case in cases)
    return TestReport((runner,), counts["passed"], counts["failed"], counts["skipped"], named)
