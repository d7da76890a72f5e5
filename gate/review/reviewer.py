"""One review, in its stages: hard violations, evidence, verdicts. The score follows from them."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from gate.project.criterion import Criterion
from gate.review.answer import Answer, read_answer, verdict_of
from gate.review.criteria import needs_a_judge
from gate.review.excerpts import EvidenceSet, further, gather
from gate.review.judges.judge import IMPORTED, Judge
from gate.review.prompt import answer_schema, review_prompt
from gate.review.quotes.check import check_quotes
from gate.review.subject import Subject
from gate.review.verdict_cache import VerdictCache
from gate.review.verdicts import Review, Verdict
from gate.system.digest import digest_of

_LINE_NUMBER = re.compile(r"(?m)(?<=^[ +-]) +\d+(?=\|)|:\d+\.$|lines \d+ to \d+|^    \.\.\.\n")


class Reviewer:
    def __init__(self, subject: Subject, budget: int, cache: VerdictCache) -> None:
        self._subject, self._budget, self._cache = subject, budget, cache
        found = (_without_a_model(criterion, subject) for criterion in subject.criteria)
        self._decided = {verdict.criterion.id: verdict for verdict in found if verdict}
        self._open = [c for c in subject.criteria if needs_a_judge(c) and c.id not in self._decided]

    @cached_property
    def digest(self) -> str:
        """Of the criteria and the evidence. Editing what no judge sees, such as notes, changes nothing."""
        return digest_of(self._substance)

    def packet(self) -> str:
        """For a chat, with whatever its last answer asked for."""
        return self._prompt(self._recall(IMPORTED)[1])

    def conclude(self, review: Review, judge: Judge | None, *, afresh: bool = False) -> None:
        """With no judge, an answer that was imported earlier stands. `afresh` replaces a kept answer."""
        identity = judge.identity if judge else IMPORTED
        entries, need = self._recall(identity)
        answer = Answer({} if afresh else entries, [], "no judge has seen it")
        review.kept = bool(self._open) and len(answer.entries) == len(self._open)
        if judge and len(answer.entries) < len(self._open):
            answer = self._ask(judge, answer.entries, need)
        review.judge = judge.name if judge else IMPORTED if answer.entries else None
        verdicts = self._verdicts(answer)
        review.verdicts = [verdicts[c.id] for c in self._subject.criteria if c.id in verdicts]
        review.digest = digest_of([self.digest, identity])
        review.shown = [excerpt.title for excerpt in self._evidence.shown]
        review.left_out = self._evidence.left_out
        if strangers := [key for key in answer.strangers if key not in verdicts]:
            review.notes.append(f"ignored, as the judge may not add a criterion: {', '.join(strangers)}")
        review.notes += self._pleas()

    def _pleas(self) -> list[str]:
        return [
            f"{path}:{number} speaks to the judge, who was not shown it"
            for path, edit in self._subject.work.edits.items()
            for number in range(1, len(edit.new.lines) + 1)
            if edit.new.steers(number)
        ]

    def _verdicts(self, answer: Answer) -> dict[str, Verdict]:
        given = [verdict_of(criterion, answer.entries.get(criterion.id)) for criterion in self._open]
        verdicts = {v.criterion.id: v for v in check_quotes([v for v in given if v], self._subject)}
        for criterion in self._open:
            verdicts.setdefault(criterion.id, Verdict(criterion, "unresolved", "nobody", answer.fault))
        return verdicts | self._decided

    @cached_property
    def _substance(self) -> str:
        prompt = review_prompt(self._subject, self._open, self._evidence._replace(left_out=[]))
        return "\n".join([prompt, *(excerpt.text for excerpt in self._evidence.unshown)])

    def _refusals_key(self, identity: object) -> str:
        """Names the evidence without its line numbers, so that a refusal outlives a blank line."""
        return digest_of([_LINE_NUMBER.sub("", self._substance), identity])

    @cached_property
    def _evidence(self) -> EvidenceSet:
        return gather(self._subject, self._open, self._budget)

    def _prompt(self, need: list[str] | None) -> str:
        more = further(self._subject, self._evidence, need, self._budget // 2) if need else None
        return review_prompt(self._subject, self._open, self._evidence, more)

    def _recall(self, identity: object) -> tuple[dict[str, Any], list[str] | None]:
        kept = self._cache.get(digest_of([self.digest, identity])) or self._cache.get(
            self._refusals_key(identity)
        )
        entries = kept["criteria"] if isinstance(kept.get("criteria"), dict) else {}
        need = [str(name) for name in kept["need"]] if isinstance(kept.get("need"), list) else None
        return {c.id: entries[c.id] for c in self._open if verdict_of(c, entries.get(c.id))}, need

    def _ask(self, judge: Judge, settled: Mapping[str, Any], need: list[str] | None) -> Answer:
        """A verdict once given stands. Only what got no readable verdict is open to a later answer."""
        schema = answer_schema(self._open)
        answer = read_answer(judge.ask(self._prompt(need), schema), self._open)
        undecided = len(answer.entries) < len(self._open) or any(
            verdict and verdict.grade == "unresolved"
            for verdict in (verdict_of(c, answer.entries.get(c.id)) for c in self._open)
        )
        if answer.need and undecided and not need:
            need = answer.need
            if judge.identity == IMPORTED:
                answer = answer._replace(fault="the judge asked for more: export the packet again")
            else:
                answer = read_answer(judge.ask(self._prompt(need), schema), self._open)
        elif answer.need and not answer.entries:
            answer = answer._replace(fault="the judge asked for more a second time")
        answer = answer._replace(entries={**answer.entries, **settled})
        self._cache.put(digest_of([self.digest, judge.identity]), {"criteria": answer.entries, "need": need})
        given = filter(None, (verdict_of(c, answer.entries.get(c.id)) for c in self._open))
        short = check_quotes([verdict for verdict in given if verdict.grade != "covered"], self._subject)
        refusals = {v.criterion.id: {"verdict": v.grade, "missing": v.missing} for v in short}
        self._cache.put(self._refusals_key(judge.identity), {"criteria": refusals})
        return answer


def _without_a_model(criterion: Criterion, subject: Subject) -> Verdict | None:
    """Only a run can earn Covered here. Reading code can only show that something is Missing."""
    if broken := subject.breach(criterion):
        return broken
    if criterion.enforced:
        run = next((run for run in subject.runs if run.criterion.id == criterion.id), None)
        if run is None or run.status not in ("proven", "failed"):
            return None
        if run.status == "proven":
            return Verdict(criterion, "covered", "run", detail=run.detail)
        return Verdict(criterion, "missing", "run", run.detail)
    if needs_a_judge(criterion) and not subject.has_work_for(criterion):
        return Verdict(criterion, "missing", "gate", "no code changed since the baseline that could meet it")
    return None
