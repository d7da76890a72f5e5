"""Approving reviews on GitHub and GitLab, which accept the changes of a pull request."""
