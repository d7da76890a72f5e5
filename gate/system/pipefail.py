"""Under `pipefail`, `yes | head -1` fails because `yes` is ended by SIGPIPE. This forgives that alone.

Treating a final exit code of 141 as success would be wrong: in `a | grep -q x && b`, it means that
`b` never ran. So each stage that feeds a pipe is wrapped, and answers for itself.
"""

import re

# A trap, because `stage || ...` would switch off `set -e` inside the stage.
_OPEN, _CLOSE = " { trap '[ $? != 141 ] || exit 0' EXIT; ( ", " ); } "

_TOKEN = re.compile(
    r"""
      (?P<opaque> \\. | \$'(?:\\.|[^'\\])*' | '[^']*' | `[^`]*` | \$\{[^}]*\}
                | \$?\(\(.*?\)\) | \[\[\s.*?\s\]\] | [@?*+!]\([^()]*\) | [<>]& | &> | >\| | <<< )
    | (?P<quote> " )
    | (?P<comment> (?<![^\s;])\#[^\n]* )
    | (?P<document> <<-? [ \t]* ["'\\]? (?P<delimiter>[^\s"';&|<>()]+) ["']? )
    | (?P<keyword> (?<![^\s;&|()])
        (?: [{}!] | if | then | elif | else | fi | for | while | until | do | done | case | time(?:\ -p)? )
        (?![^\s;&|<>()]) )
    | (?P<separator> && | \|\| | [;&\n] )
    | (?P<pipe> \|&? )
    | (?P<open> \( )
    | (?P<close> \) )
    """,
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(r'\\.|"|\$\((?!\()', re.DOTALL)
_BEGINS, _ENDS = ("{", "if", "for", "while", "until"), ("}", "fi", "done")
_FUNCTION_HEAD = re.compile(r"\s*(?:function\s+)?[\w.:-]+\s*\(\s*\)")
_MAY_PRECEDE_KEYWORD = re.compile(r"(?:[)}]|\]\]|\bfi|\bdone|\bfunction\s+\S+)\s*$")
# The trap would be the last command that these speak of.
_READS_STATUS = re.compile(r"\$\{?(?:\?|PIPESTATUS)")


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
    compounds: list[int] = []
    delimiters: list[str] = []
    while position >= 0 and (token := _TOKEN.search(command, position)):
        position = token.end()
        match token.lastgroup:
            case "document":
                delimiters.append(token["delimiter"])
            case "keyword" if not command[start : token.start()].strip():
                if token[0] == "case" or (token[0] in _ENDS and not compounds):
                    return -1
                if token[0] in _BEGINS:
                    compounds.append(token.start())
                start = compounds.pop() if token[0] in _ENDS else position
            case "keyword" if _MAY_PRECEDE_KEYWORD.search(command, start, token.start()):
                return -1
            case "close":
                return position if nested and not compounds else -1
            case "open":
                position = _scan(command, position, stages, nested=True)
                if _FUNCTION_HEAD.fullmatch(command, start, position):
                    start = position
            case "quote":
                position = _scan_quoted(command, position, stages)
            case "separator":
                while token[0] == "\n" and delimiters and position >= 0:
                    position = _after_document(command, position, delimiters.pop(0))
                start = position
            case "pipe":
                if not _READS_STATUS.search(command, start, token.start()):
                    stages.append((start, token.start()))
                start = position
    return -1 if nested or compounds or position < 0 else len(command)


def _after_document(command: str, position: int, delimiter: str) -> int:
    end = re.compile(rf"^\t*{re.escape(delimiter)}$", re.MULTILINE).search(command, position)
    return end.end() if end else -1


def _scan_quoted(command: str, position: int, stages: list[tuple[int, int]]) -> int:
    while position >= 0 and (token := _IN_QUOTES.search(command, position)):
        if token.group() == '"':
            return token.end()
        position = token.end()
        if token.group() == "$(":
            position = _scan(command, position, stages, nested=True)
    return -1
