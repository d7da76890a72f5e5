"""Reviews of changes held in memory, and answers for scripted judges."""

import json
from textwrap import dedent

from gate.project.criterion import Criterion
from gate.review.code.work import ReviewedWork
from gate.review.judges.judge import Judge
from gate.review.reviewer import Reviewer
from gate.review.subject import Subject, wants_comments
from gate.review.verdict_cache import VerdictCache
from gate.review.verdicts import Review


def subject(before, after, criteria, behavior="", kind="feature"):
    """`after` holds what changed; None deletes. A criterion is its text or its entry."""
    before = {path: dedent(text).lstrip("\n") for path, text in before.items()}
    after = {path: text and dedent(text).lstrip("\n") for path, text in after.items()}
    changed = {path: text for path, text in after.items() if before.get(path) != text}
    entries = [{"text": item} if isinstance(item, str) else item for item in criteria]
    criteria = [Criterion.from_entry(item, number) for number, item in enumerate(entries, 1)]
    others = {path: text for path, text in before.items() if path not in changed}
    work = ReviewedWork(
        {path: before[path] for path in changed if path in before},
        {path: text for path, text in changed.items() if text is not None},
        lambda: others,
        others.get,
        comments=wants_comments(criteria, kind),
    )
    return Subject(behavior, criteria, work, kind)


def quote(files, path, part, role="behavior"):
    """The first whole line that holds `part`."""
    lines = dedent(files[path]).lstrip("\n").splitlines()
    number = next(number for number, line in enumerate(lines, 1) if part in line)
    return {"file": path, "line": number, "text": lines[number - 1], "role": role}


def answer(*quotes, ids=("C1",), verdict="covered", missing=""):
    return {
        "criteria": [{"id": key, "verdict": verdict, "quotes": quotes, "missing": missing} for key in ids]
    }


class Scripted:
    """Gives its replies in turn, and remembers what it was asked."""

    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def __call__(self, prompt, _schema):
        self.prompts.append(prompt)
        reply = self.replies.pop(0)
        return reply if isinstance(reply, str) else json.dumps(reply)


def heard(case, judge, budget=60_000, kept=None, identity="scripted"):
    review = Review("F1", "0" * 40, None)
    judge = judge if callable(judge) else Scripted(judge)
    Reviewer(case, budget, VerdictCache(kept)).conclude(review, Judge("scripted", identity, judge))
    return review


def grades(review):
    return [verdict.grade for verdict in review.verdicts]
