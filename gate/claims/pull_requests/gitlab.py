"""The approvals of a merge request on GitLab."""

import os
import re
from datetime import datetime
from functools import cached_property
from typing import Any

from gate.claims.pull_requests.api import Api, ApprovingReview

_DEVELOPER = 30
_TOKEN_USER = re.compile(r"(?:project|group)_\d+_bot|service_account_")


class GitLab:
    def __init__(self, url: str, token: str) -> None:
        env = os.environ
        # A fork's pipeline has the fork as its own project.
        project = env.get("CI_MERGE_REQUEST_PROJECT_ID") or env.get("CI_PROJECT_ID", "")
        self._api = Api(f"{url.rstrip('/')}/projects/{project}", {"PRIVATE-TOKEN": token})
        self._number = env.get("CI_MERGE_REQUEST_IID")
        self._path = f"/merge_requests/{self._number}"
        self._source = env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")

    def reviews(self) -> list[ApprovingReview]:
        approvals = self._api.get(f"{self._path}/approvals")["approved_by"] if self._number else []
        return [
            ApprovingReview(each["user"]["username"], self._commit_of(each), self._objection(each["user"]))
            for each in approvals
        ]

    def tested_commit(self, head: str, parents: list[str]) -> str:
        """Only a merged results pipeline names the source's commit."""
        return self._source if self._source and self._source in parents[1:] else head

    def merged_as(self, commit: str, branch: str) -> str | None:
        for request in self._api.pages(f"/repository/commits/{commit}/merge_requests"):
            last = request["merge_commit_sha"] or request.get("squash_commit_sha") or request["sha"]
            if (request["state"], request["target_branch"], last) == ("merged", branch, commit):
                return f"merge request !{int(request['iid'])}"
        return None

    def _objection(self, user: Any) -> str | None:
        if user["id"] == self._author:
            return "it is by the author"
        if _TOKEN_USER.match(user["username"]):
            return "it is by a bot"
        member = self._api.get(f"/members/all/{int(user['id'])}", if_missing={})
        if member.get("access_level", 0) < _DEVELOPER or member["state"] != "active":
            return "its author has no write access"
        return None

    def _commit_of(self, approval: Any) -> str | None:
        """An approval names no commit, and may outlive a push. So it is the last that was pushed before it."""
        at = approval.get("approved_at")
        given = datetime.fromisoformat(at) if at else self._noted_approvals.get(approval["user"]["id"])
        earlier = [version for version in self._versions if given and version[0] < given]
        return max(earlier)[1] if earlier else None

    @cached_property
    def _author(self) -> int:
        return int(self._api.get(self._path)["author"]["id"])

    @cached_property
    def _versions(self) -> list[tuple[datetime, str]]:
        versions = self._api.pages(f"{self._path}/versions")
        return [(datetime.fromisoformat(each["created_at"]), each["head_commit_sha"]) for each in versions]

    @cached_property
    def _noted_approvals(self) -> dict[int, datetime]:
        """Each user's latest. Older releases of GitLab keep its time only in a system note."""
        notes = (note for note in self._api.pages(f"{self._path}/notes") if note["system"])
        times = [
            (note["author"]["id"], datetime.fromisoformat(note["created_at"]))
            for note in notes
            if note["body"] == "approved this merge request"
        ]
        return dict(sorted(times))
