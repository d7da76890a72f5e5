"""The reviews of a pull request on GitHub."""

import os
import re
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote

from gate.claims.pull_requests.api import Api, ApprovingReview
from gate.project.ci import dig, github_event

# A comment leaves its author's verdict as it was, and a pending review is a draft.
_VERDICTS = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")


class GitHub:
    def __init__(self, url: str, token: str) -> None:
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}
        # For a pull request from a fork, too, this is the repository that it goes into.
        self._api = Api(f"{url.rstrip('/')}/repos/{os.environ.get('GITHUB_REPOSITORY', '')}", headers)
        self._event = github_event() or {}
        self._queued = re.search(r"/pr-(\d+)-[0-9a-f]+$", dig(self._event, "merge_group", "head_ref") or "")

    def reviews(self) -> list[ApprovingReview]:
        if self._pull is None:
            return []
        verdicts: dict[str, Any] = {}
        for review in self._api.pages(f"/pulls/{int(self._pull['number'])}/reviews"):
            # A deleted account has no user.
            if review["state"] in _VERDICTS and (login := dig(review, "user", "login")):
                verdicts.pop(login, None)
                verdicts[login] = review
        return [
            ApprovingReview(login, review["commit_id"], self._objection(login, review))
            for login, review in verdicts.items()
            if review["state"] == "APPROVED"
        ]

    def tested_commit(self, head: str, parents: list[str]) -> str:
        own = dig(self._pull, "head", "sha")
        # A merge queue may squash, and drops a pull request that is pushed to.
        is_trial = own in parents[1:] or head == dig(self._event, "merge_group", "head_sha")
        return own if own and is_trial else head

    def merged_as(self, commit: str, branch: str) -> str | None:
        for pull in self._api.pages(f"/commits/{commit}/pulls"):
            if pull["merged_at"] and (pull["merge_commit_sha"], pull["base"]["ref"]) == (commit, branch):
                return f"pull request #{int(pull['number'])}"
        return None

    def _objection(self, login: str, review: Any) -> str | None:
        if login.lower() == self._pull["user"]["login"].lower():
            return "it is by the author"
        if review["user"].get("type") == "Bot":
            return "it is by a bot"
        access = self._api.get(f"/collaborators/{quote(login, safe='')}/permission", if_missing={})
        if access.get("permission") not in ("admin", "write"):
            return "its author has no write access"
        # GitHub may then move the review's `commit_id` to a commit that nobody reviewed.
        if any(datetime.fromisoformat(review["submitted_at"]) <= at for at in self._forced_pushes):
            return "a forced push came after it"
        return None

    @cached_property
    def _pull(self) -> Any:
        return self._api.get(f"/pulls/{self._queued[1]}") if self._queued else self._event.get("pull_request")

    @cached_property
    def _forced_pushes(self) -> list[datetime]:
        events = self._api.pages(f"/issues/{int(self._pull['number'])}/events", may_be_missing=True)
        forced = (event for event in events if event["event"] == "head_ref_force_pushed")
        return [datetime.fromisoformat(event["created_at"]) for event in forced]
