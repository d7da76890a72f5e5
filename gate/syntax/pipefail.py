"""Under `pipefail`, `yes | head -1` fails because `yes` is ended by SIGPIPE. This forgives that alone.

Treating a final exit code of 141 as success would be wrong: in `a | grep -q x && b`, it means that
`b` never ran. So each stage that feeds a pipe is wrapped, and answers for itself.
"""

import re

from gate.syntax.shell import parse_shell, walk

# A trap, because `stage || ...` would switch off `set -e` inside the stage.
# Without the last `exit`, bash 3.2 does not run the trap.
_OPEN, _CLOSE = " { trap '[ $? != 141 ] || exit 0' EXIT; ( ", " ); exit; } "
# The trap would be the last command that these speak of.
_READS_STATUS = re.compile(r"\$\{?(?:\?|PIPESTATUS)")


def forgive_sigpipe(command: str) -> str:
    """The command, rewritten. One that the parser does not understand comes back unchanged."""
    if "|" not in command.replace("||", "") or not (script := parse_shell(command)).is_understood:
        return command
    insertions = [
        insertion
        for pipeline in walk(script.pipelines)
        for stage in pipeline.stages[:-1]
        if not _READS_STATUS.search(command, stage.start, stage.end)
        for insertion in ((stage.start, _OPEN), (stage.end, _CLOSE))
    ]
    for position, text in sorted(insertions, reverse=True):
        command = command[:position] + text + command[position:]
    return command
