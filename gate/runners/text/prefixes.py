"""Task runners put the task's name before every line, and interleave the lines of their tasks."""

import re
from collections import defaultdict

_PREFIXED = re.compile(
    r"""^( \[[^\]\n]{1,80}\]:?                    # concurrently, npm-run-all, yarn workspaces
         | [\w@./-]{1,80}(?:[ :][\w:.-]{1,40})?:  # lerna; with the task, pnpm and turbo
         | [\w.-]{1,80}[ ]+\|                     # docker compose, foreman
        )(?:[ ](.*))?$""",
    re.MULTILINE | re.VERBOSE,
)
_ABOUT_TESTS = re.compile(r"test|pass|fail|skip|select|error", re.IGNORECASE)


def outputs_by_task(output: str) -> list[str]:
    """What each task printed, as if it had run alone."""
    tasks = defaultdict(list)
    for prefix, line in _PREFIXED.findall(output):
        tasks[prefix].append(line)
    texts = ("\n".join(lines) + "\n" for lines in tasks.values() if len(lines) > 1)
    return [text for text in texts if _ABOUT_TESTS.search(text)]
