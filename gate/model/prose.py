"""Telling a command from a sentence, because real lists keep both under the same keys.

The answer depends on the text alone, never on what is installed, so every machine agrees.
"""

import re
from typing import Literal, NamedTuple

LineKind = Literal["command", "manual", "prose", "ambiguous"]


class Line(NamedTuple):
    kind: LineKind
    text: str


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TOOLS = _words("""
    alembic awk bash bats bazel behave bun bundle bunx cargo cd cmake cmp composer ctest curl cypress deno
    docker dotnet eslint flutter gate git gradle grep hatch hurl java jest jq mocha mvn mypy newman node nox
    npm npx pdm perl php phpunit pip pipenv playwright pnpm poetry psql py.test pyright pytest python rake
    rg Rscript rspec ruby ruff sed sh sqlite3 tox ts-node tsc tsx uv uvx vitest wget yarn zsh
""")
# Programs and shell keywords that a sentence may also begin with.
_ALSO_ENGLISH = _words("""
    case cat command cp diff echo env exec exit export false find for go head if just kill ls make mix mkdir
    mv printf rm set sleep sort source swift tail task test time timeout touch trap true until while
""")
_TAKES_TEXT = _words("echo printf grep rg sed awk for test [ [[")
_TAKES_VALUE = _words("-k -m -t -g -e -c -s -run --grep --filter --name")
_SENTENCE_WORDS = _words("""
    the should must shall is are was were passes succeeds fails returns shows works displays validates
    exists contains prints outputs exits reports runs completes appears produces creates starts sure
    successfully correctly cleanly without
""")
_LINKING_WORDS = _words("a an and or to by with that when then from into of for in on it no all can has pass")

_RUN_PREFIX = re.compile(r"run\s*:\s*(.+)", re.IGNORECASE | re.DOTALL)
_MANUAL = re.compile(r"manual(?:\s*[:\uff1a]\s*(.*))?", re.IGNORECASE | re.DOTALL)
_BACKTICKED = re.compile(r"`([^`]+)`\.?")
_PLACEHOLDER = re.compile(r"(?:todo|tbd|n/a|none)\b|-+$", re.IGNORECASE)
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*|<<.*""", re.DOTALL)
_SEGMENT_END = re.compile(r"&&|\|\||[;|\n]|\$\(")
_PRELUDE = re.compile(r"(?:\s*(?:[A-Za-z_]\w*=\S*|[!({]|(?:do|then|else|if|elif|while|until)(?=\s)))*\s*")
_SHELL_SYNTAX = re.compile(r"(?<!\S)--?[A-Za-z]|&&|[|<>$=/]|\w\.\w")
_BARE_FILE = re.compile(
    r"(?![./~])\S+\.(?:py|[cm]?[jt]sx?|go|rs|java|rb|php|md|json|ya?ml|feature)(?:::\S+)?"
)
_PUNCTUATED = re.compile(r"[A-Za-z)][.!]$|[A-Za-z], [A-Za-z]|\w \(\w|(?<!\S)[^\x00-\x7f]+(?!\S)")


def read_line(text: str, *, command_expected: bool) -> Line:
    text = text.strip()
    if manual := _MANUAL.fullmatch(text):
        return Line("manual", manual[1] or "")
    if prefixed := _RUN_PREFIX.fullmatch(text):
        command = quoted[1] if (quoted := _BACKTICKED.fullmatch(prefixed[1])) else prefixed[1]
        if command.split()[0].lower() in ("the", "a", "an", "all") or command.count("`") % 2:
            return Line("ambiguous", text)
        return Line("ambiguous", text) if command[0] == "`" else Line("command", command)
    if quoted := _BACKTICKED.fullmatch(text):
        text = quoted[1].strip()
    if not text or _PLACEHOLDER.match(text):
        return Line("prose", text)
    return Line(_kind(text, command_expected), text)


def _kind(text: str, command_expected: bool) -> LineKind:
    bare = _QUOTED.sub(lambda found: "" if found[0][0] == "#" else "_", text)
    segments = [_without_prelude(segment) for segment in _SEGMENT_END.split(bare)]
    segments = [segment for segment in segments if segment]
    if not segments:
        return "prose"
    program, *arguments = segments[0].split()
    tool = program in _TOOLS or program.rstrip("0123456789.") in _TOOLS or program.startswith(("./", "../"))
    shell_like = bool(_SHELL_SYNTAX.search(bare))
    sentence = any(_reads_as_sentence(segment) for segment in segments)

    if tool or program in _ALSO_ENGLISH:
        if sentence:
            return "ambiguous" if tool or shell_like or program == "make" else "prose"
        plainly_run = tool or shell_like or (program in ("make", "go", "just") and len(arguments) == 1)
        return "command" if command_expected or (plainly_run and bool(arguments or tool)) else "prose"
    if not command_expected or sentence or not program.isascii() or program[0] == "`":
        return "prose"
    if program[0].isupper() and "/" not in program:
        return "prose"
    if _BARE_FILE.fullmatch(bare) and not bare.startswith(("bin/", "scripts/")):
        return "ambiguous"
    return "command" if shell_like or len(arguments) < 2 or program in ("[", "[[", ":", ".") else "ambiguous"


def _without_prelude(segment: str) -> str:
    prelude = _PRELUDE.match(segment)
    return segment[prelude.end() if prelude else 0 :].strip()


def _reads_as_sentence(segment: str) -> bool:
    words = segment.split()
    shell_like = bool(_SHELL_SYNTAX.search(segment))
    if words[0] in _TAKES_TEXT and (shell_like or words[0] != "test"):
        return False
    free = [word for before, word in zip(["", *words], words, strict=False) if before not in _TAKES_VALUE]
    if _PUNCTUATED.search(" ".join(free)) or any(
        word.lower().strip(",.") in _SENTENCE_WORDS for word in free
    ):
        return True
    linking = [word for word in free[:-1] if word in _LINKING_WORDS and (word != "a" or len(words) > 3)]
    return len(linking) >= (2 if shell_like or words[0] in _TOOLS else 1)
