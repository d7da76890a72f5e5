"""Which changes the approving reviews of a pull request accept. An error accepts none."""

import os
from collections.abc import Callable
from functools import cached_property

from gate.claims.pull_requests.api import ApiError, ApprovingReview, Forge
from gate.claims.pull_requests.github import GitHub
from gate.claims.pull_requests.gitlab import GitLab
from gate.project.ci import ci_context
from gate.project.project import Project

_MOST_EARLIER_COMMITS = 3


class Reviews:
    """The API is asked only once a change needs it."""

    def __init__(self, project: Project, head: str, token: str | None) -> None:
        self._project, self._head, self._ci = project, head, ci_context()
        self._forge = _forge(token) if token else None
        self.notes: list[str] = []
        """Why a review accepted nothing."""

    def of_this_content(self) -> str | None:
        """In words, a review or a merge that accepts every change here."""
        return self._answers[0]

    def of_earlier_commits(self, digests: set[str], digests_at: Callable[[str], set[str]]) -> dict[str, str]:
        """The words for each of these changes that a reviewed commit already had."""
        accepted: dict[str, str] = {}
        by_commit = {review.commit: review for review in self._answers[1] if review.commit}
        for commit, review in list(reversed(by_commit.items()))[:_MOST_EARLIER_COMMITS]:
            if digests <= accepted.keys():
                break
            accepted = dict.fromkeys(digests & digests_at(commit), _words(review)) | accepted
            if not digests <= accepted.keys():
                self.notes.append(
                    f"the review by {review.reviewer} is of {commit[:7]}, and accepts only what a run of that "
                    "commit reports"
                )
        return accepted

    @cached_property
    def _answers(self) -> tuple[str | None, list[ApprovingReview]]:
        """What accepts everything, if anything does, and otherwise the reviews that count."""
        if self._forge is None:
            if self._ci.is_before_a_merge:
                self.notes.append("no review was looked for: that needs GATE_TOKEN, on GitHub or GitLab")
            return None, []
        try:
            return self._ask(self._forge)
        except ApiError as error:
            cause = str(error)
        except (LookupError, TypeError, ValueError, AttributeError):
            cause = "the API's answer is not as documented"
        self.notes.append(f"the reviews could not be read, so none counts: {cause}")
        return None, []

    def _ask(self, forge: Forge) -> tuple[str | None, list[ApprovingReview]]:
        if self._ci.is_push_to_default(self._head) and self._ci.default:
            name = forge.merged_as(self._head, self._ci.default)
            return (f"accepted when {name} was merged" if name else None), []
        reviews = [review for review in forge.reviews() if self._counts(review)]
        parents = self._project.git.text("rev-parse", f"{self._head}^@").split()
        content = self._project.content_at(forge.tested_commit(self._head, parents)) if reviews else None
        current = (r for r in reviews if r.commit and self._project.content_at(r.commit) == content)
        return next(map(_words, current), None), reviews

    def _counts(self, review: ApprovingReview) -> bool:
        objection = review.objection
        if not objection and not (
            review.commit and self._project.git.resolve(review.commit) == review.commit
        ):
            objection = "the commit that it was given for is not in this clone"
        if objection:
            self.notes.append(f"the approval of {review.reviewer} does not count: {objection}")
        return objection is None


def _forge(token: str) -> Forge | None:
    """The address comes from the CI system alone, never from a file that a branch could edit."""
    if url := os.environ.get("GITHUB_API_URL"):
        return GitHub(url, token)
    if url := os.environ.get("CI_API_V4_URL"):
        return GitLab(url, token)
    return None


def _words(review: ApprovingReview) -> str:
    return f"approved by {review.reviewer} in a review of {(review.commit or '')[:7]}"
