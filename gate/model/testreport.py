"""What a test runner said happened."""

from dataclasses import dataclass
from typing import Literal

TestStatus = Literal["passed", "failed", "error", "skipped", "xfailed"]


@dataclass(frozen=True, slots=True)
class TestCase:
    __test__ = False

    name: str
    """As the runner names it, and the same from one checkout to the next."""
    status: TestStatus
    file: str | None = None
    """Relative to the repository's top folder, where the runner tells."""
    line: int | None = None
    message: str = ""
    """The first lines of the failure, or the reason for the skip."""


@dataclass(frozen=True, slots=True)
class TestReport:
    """Every runner that one command started, added up."""

    __test__ = False

    runners: tuple[str, ...]
    passed: int = 0
    failed: int = 0
    """Failures and errors, including those of collection."""
    skipped: int = 0
    """Skipped, todo and expected to fail."""
    cases: tuple[TestCase, ...] = ()
    """May be fewer than the counts: some output names only the failures."""
    finished: bool = True
    """False when a runner started and never reached its report."""
    counted: bool = True
    """False when the output shows a runner but cannot show how many tests passed."""

    @property
    def summary(self) -> str:
        if not self.counted:
            return "tests not counted"
        counts = {"failed": self.failed, "skipped": self.skipped}
        return ", ".join([f"{self.passed} passed", *(f"{n} {word}" for word, n in counts.items() if n)])
