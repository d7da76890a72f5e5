"""What branches have brought into the default branch. It passed the merge check there, so it asks nothing more."""

from functools import cached_property

from gate.project.branches import commit_of, default_branch, side_branch
from gate.project.ledger import LEDGER
from gate.project.project import Project
from gate.project.record import Record

BAR_GUARDS = ("tests-kept", "rules", "contract")
_ABOUT_THE_CHANGE = (*BAR_GUARDS, "rule", "stubs", "unwired", "env-example")


def is_judged_at_every_merge(guard: str) -> bool:
    """A merge runs no feature that is not yet passing, so it may never have heard the other guards on one."""
    return guard.partition(":")[0] in _ABOUT_THE_CHANGE


class Merged:
    def __init__(self, project: Project, tips: list[str] | None = None) -> None:
        """`tips` are the commits that stand for the default branch. Without them, this clone's are used."""
        self._project, self._git, self._given = project, project.git, tips
        self._only_merges: dict[str, bool] = {}

    def has(self, record: Record) -> bool:
        """It was written on another branch, and is on the default one now, by a merge, a squash or a rebase."""
        return bool(record.body.get("branch")) and record.id in self._record_ids

    def has_change(self, digest: str, file: str | None) -> bool:
        """A merged branch left this change open, and no unmerged commit has made it anew."""
        if digest not in self.left_open:
            return False
        paths = [file, self._project.prefix + file] if file else []
        return not self._git.text("rev-list", "-1", "HEAD", "--not", *self._tips, "--", *paths)

    def has_everything_since(self, commit: str) -> bool:
        """HEAD is the default branch, and since that commit only merges and squashes changed its content."""
        if commit not in self._only_merges:
            head = self._git.head()
            listing = self._git.text("rev-list", "--first-parent", "--parents", head, f"^{commit}")
            rows = [row.split() for row in listing.splitlines()]
            self._only_merges[commit] = (
                head in self._tips
                and all(self._is_merge(row) or self._changes_nothing(row) for row in rows)
                and any(map(self._is_merge, rows))
            )
        return self._only_merges[commit]

    @cached_property
    def _tips(self) -> list[str]:
        if self._given is not None:
            return self._given
        if side_branch(self._git) is None:
            return list(filter(None, [self._git.resolve("HEAD")]))
        return [tip for name in default_branch(self._git) if name and (tip := commit_of(self._git, name))]

    @cached_property
    def _record_ids(self) -> set[str]:
        return {record_id for tip in self._tips for record_id in self._project.record_ids_at(tip)}

    @cached_property
    def left_open(self) -> set[str]:
        """The changes that a merge was asked about: those of each feature's last merged claim, and later requests."""
        ledger = self._project.ledger
        claims = {c.feature: c for ids in ledger.ids_by_feature("claim") if (c := self._last_claim(ids))}
        digests = {
            row["digest"]
            for claim in claims.values()
            for row in claim.body["guards"]
            if row["level"] == "block" and (claim.proves or is_judged_at_every_merge(row["guard"]))
        }
        for request in filter(self.has, ledger.records("request")):
            claim = claims.get(request.feature)
            if (claim is None or claim.id < request.id) and is_judged_at_every_merge(request.body["guard"]):
                digests.add(request.body["digest"])
        return digests - {None}

    def _last_claim(self, ids: list[str]) -> Record | None:
        claims = filter(None, map(self._project.ledger.get, reversed(ids)))
        return next((claim for claim in claims if claim.reached_the_guards and self.has(claim)), None)

    def _is_merge(self, row: list[str]) -> bool:
        """`row` is a commit with its parents. A squash has one parent, and is known by the records that it adds."""
        if len(row) != 2:
            return len(row) > 2
        folder = self._project.prefix + LEDGER
        added = self._git.fields("diff-tree", "-r", "-z", "--name-only", row[1], row[0], "--", folder)
        records = (self._project.ledger.get(path.rpartition("/")[2].removesuffix(".json")) for path in added)
        return any(record and self.has(record) for record in records)

    def _changes_nothing(self, row: list[str]) -> bool:
        return len(row) == 2 and len(set(map(self._project.content_at, row))) == 1
