"""The keys under `review:` in gate.yaml."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gate.review.verdicts import DEFAULT_THRESHOLD


class Settings(NamedTuple):
    url: str | None = None
    model: str | None = None
    agent: str | None = None
    command: str | None = None
    api_key_env: str | None = None
    threshold: float = DEFAULT_THRESHOLD
    budget: int = 60_000
    """Characters of evidence."""
    timeout: float = 300
    retries: int = 3
    max_tokens: int = 4096

    @classmethod
    def of(cls, keys: Mapping[str, Any]) -> "Settings":
        return cls(**keys)

    @property
    def judge(self) -> dict[str, str]:
        """The keys that say who judges. Empty when nobody does."""
        keys = {"url": self.url, "agent": self.agent, "command": self.command}
        named = {key: value for key, value in keys.items() if value}
        return named | {"model": self.model} if named and self.model else named
