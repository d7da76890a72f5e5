"""Under `pipefail`, `yes | head -1` fails because `yes` is ended by SIGPIPE. This forgives that alone.

Treating a final exit code of 141 as success would be wrong: in `a | grep -q x && b`, it means that
`b` never ran. So each stage that feeds a pipe is wrapped, and answers for itself.
"""

import re

# A trap, because `stage || ...` would switch off `set -e` inside the stage.
_OPEN, _CLOSE = "{ trap '[ $? != 141 ] || exit 0' EXIT; ( ", " ); } "

_TOKEN = re.compile(
    r"""
      (?P<opaque> \\. | \$'(?:\\.|[^'\\])*' | '[^']*' | `[^`]*` | \$\{[^}]*\}
                | \$?\(\(.*?\)\) | \[\[\s.*?\s\]\] | [@?*+!]\([^()]*\) | [<>]& | &> | >\| | <<< )
    | (?P<quote> " )
    | (?P<comment> (?<![^\s;])\#[^\n]* )
    | (?P<unsupported> << | (?<![^\s;(])case\s )
    | (?P<separator> && | \|\| | [;&\n] )
    | (?P<pipe> \|&? )
    | (?P<open> \( )
    | (?P<close> \) )
    """,
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(r'\\.|"|\$\((?!\()', re.DOTALL)
_LEADING_KEYWORDS = re.compile(r"(?:\s*(?:!|\{|if|then|elif|else|while|until|do|time)(?=\s))*\s*")
_END_OF_COMPOUND = re.compile(r"(?:done|fi|esac)\b|\}|$")


def forgive_sigpipe(command: str) -> str:
    """The command, rewritten. One that is too intricate to rewrite safely comes back unchanged."""
    stages: list[tuple[int, int]] = []
    if "|" not in command or _scan(command, 0, stages) != len(command) or not stages:
        return command
    insertions = [(start, _OPEN) for start, _ in stages] + [(end, _CLOSE) for _, end in stages]
    for position, text in sorted(insertions, reverse=True):
        command = command[:position] + text + command[position:]
    return command


def _scan(command: str, position: int, stages: list[tuple[int, int]], nested: bool = False) -> int:
    """Collects stages up to the closing parenthesis or the end. Returns where it stopped, or -1."""
    start = position
    while position >= 0 and (token := _TOKEN.search(command, position)):
        position = token.end()
        match token.lastgroup:
            case "unsupported":
                return -1
            case "close":
                return position if nested else -1
            case "open":
                position = _scan(command, position, stages, nested=True)
            case "quote":
                position = _scan_quoted(command, position, stages)
            case "separator":
                start = position
            case "pipe":
                keywords = _LEADING_KEYWORDS.match(command, start)
                first = keywords.end() if keywords else start
                if not _END_OF_COMPOUND.match(command, first, token.start()):
                    stages.append((first, token.start()))
                start = position
    return -1 if nested or position < 0 else len(command)


def _scan_quoted(command: str, position: int, stages: list[tuple[int, int]]) -> int:
    while position >= 0 and (token := _IN_QUOTES.search(command, position)):
        if token.group() == '"':
            return token.end()
        position = token.end()
        if token.group() == "$(":
            position = _scan(command, position, stages, nested=True)
    return -1
