"""What GitHub Actions or GitLab CI says about the job that the gate runs in."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple


class CiContext(NamedTuple):
    """Outside CI, all of it is None."""

    target: str | None
    """The branch that a pull request or merge request would go into."""
    target_commit: str | None
    pushed: str | None
    """The branch that a push went to."""
    previous: str | None
    """Where that branch was before the push."""
    default: str | None
    commit: str | None
    """The one that the job was started for. It may have checked out another."""

    @property
    def is_before_a_merge(self) -> bool:
        return bool(self.target or self.target_commit)

    def is_push_to_default(self, head: str) -> bool:
        is_push = not self.is_before_a_merge and self.pushed is not None and self.commit in (None, head)
        return is_push and self.pushed == self.default


def ci_context() -> CiContext:
    env, event = os.environ, github_event()
    ref = dig(event, "ref") or ""
    previous = dig(event, "before") or env.get("CI_COMMIT_BEFORE_SHA") or ""
    # In a fork's pipeline, the branch of the target's name is the author's own. So GitLab's commit goes alone.
    from_gitlab = env.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or env.get("CI_MERGE_REQUEST_DIFF_BASE_SHA")
    target = env.get("GITHUB_BASE_REF") or dig(event, "pull_request", "base", "ref")
    return CiContext(
        target=target or (None if from_gitlab else env.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")) or None,
        target_commit=from_gitlab
        or dig(event, "pull_request", "base", "sha")
        or dig(event, "merge_group", "base_sha"),
        pushed=env.get("CI_COMMIT_BRANCH")
        or (ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None),
        # All zeros on a new branch.
        previous=previous if previous.strip("0") else None,
        default=env.get("CI_DEFAULT_BRANCH") or dig(event, "repository", "default_branch"),
        commit=env.get("GITHUB_SHA") or env.get("CI_COMMIT_SHA"),
    )


def github_event() -> Any:
    try:
        return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        return None


def dig(node: object, *keys: str) -> str | None:
    """The text under these keys of a JSON value, if there is any."""
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, str) else None
