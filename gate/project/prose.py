"""Telling a command from a sentence, because real lists keep both under the same keys.

The answer depends on the text alone, never on what is installed, so every machine agrees.
"""

import re
from typing import Literal, NamedTuple

from gate.project import lexicon
from gate.project.sentence import COMMENTARY, OPERATORS, PATHS, is_sentence

LineKind = Literal["command", "manual", "prose", "ambiguous"]


class Line(NamedTuple):
    kind: LineKind
    text: str


_RUN_PREFIX = re.compile(r"(?:run\s*[:\uff1a]|\$ )\s*(\S.*)", re.IGNORECASE | re.DOTALL)
_MANUAL = re.compile(r"manual(?:\.|\s*(?:[:\uff1a]|\s[-\u2013\u2014]\s)\s*(.*))?", re.IGNORECASE | re.DOTALL)
_BACKTICKED = re.compile(r"`([^`]+)`\.?|```(?:\w*\n)?([^`]+)```")
_PLACEHOLDER = re.compile(r"(?i:todo|tbd|n/a|none|null)(?:$|\s*[:.(-](?!\w))|(?:TODO|TBD)\s|[-?.]+$")
_QUOTED_OR_NO_BREAK_SPACE = re.compile(r"""('[^']*'|"[^"]*")|\xa0""")
_UNRUNNABLE = re.compile(r"[\x00\ud800-\udfff]")

# What the shell takes as one word, or passes over.
_OPAQUE = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\(\([^()]*\)\)|(?<!\S)#[^\n]*|<<.*""", re.DOTALL)
_SEGMENT_END = re.compile(r"&&|\|\||[;|\n]|[$<]\(|& ")
_PRELUDE = re.compile(r"(?:\s*(?:[A-Za-z_]\w*=\S*|[!({]))*\s*")
_COMPOUND = re.compile(
    r"(?:^|[;&|\n])\s*(?:if|for|while|until|case)\s.*[;\n]\s*(?:fi|done|esac)\b", re.DOTALL
)
# A test's file or name, a folder, an address or a number.
_NO_PROGRAM = re.compile(
    r"(?![./~]|bin/|scripts?/)(?:\S+\.(?:py|[cm]?[jt]sx?|go|rs|java|rb|php|md|json|ya?ml|toml|html|feature)"
    r"(?:::\S+)?,?|\S+/|test_\w+|\w+://\S+|\d+)"
)
_PREPARES = re.compile(
    r"(?:cd|mkdir|rm|cp|mv|touch|export|source|echo|sleep|kill|cat|ls|pip\d?|git (?!diff|grep)\w+)\b[^&|;]*$"
    r"|[^&|;]*(?<!\S)(?:install|sync|init|up|down|start|dev|serve|runserver|deploy|publish|migrate|upgrade)"
    r"(?!\S)[^&|;]*$"
)
_MENTIONS_A_COMMAND = re.compile(r"(?:(?:run|execute)\s+`?|`)([^\s`]+)", re.IGNORECASE)


def read_line(text: str, *, command_expected: bool) -> Line:
    """`command_expected` is for keys such as `verification`, as opposed to `steps`."""
    text = _QUOTED_OR_NO_BREAK_SPACE.sub(lambda found: found[1] or " ", text.replace("\r\n", "\n")).strip()
    if manual := _MANUAL.fullmatch(text):
        return Line("manual", manual[1] or "")
    if _UNRUNNABLE.search(text):
        return Line("ambiguous", text)
    if prefixed := _RUN_PREFIX.fullmatch(text):
        command = _unquoted(prefixed[1])
        return Line("command", command) if _may_be_run(command) else Line("ambiguous", text)
    text = _unquoted(text)
    if not text or _PLACEHOLDER.match(text):
        return Line("prose", text)
    kind = _kind(_masked(text), command_expected)
    if kind == "prose" and (mention := _MENTIONS_A_COMMAND.match(text)) and lexicon.is_tool(mention[1]):
        return Line("ambiguous", text)
    # Among steps, `npm install` is a preparation, and its success would prove nothing.
    if kind == "command" and not command_expected and _PREPARES.match(text):
        return Line("ambiguous", text)
    return Line(kind, text)


def _unquoted(text: str) -> str:
    quoted = _BACKTICKED.fullmatch(text)
    return (quoted[1] or quoted[2]).strip() if quoted else text


def _masked(text: str) -> str:
    """Only what the shell would look at."""
    return _OPAQUE.sub(lambda found: " " if found[0].startswith(("#", "\\\n")) else "_", text)


def _may_be_run(command: str) -> bool:
    """The author has said that it is a command, so only the plainest signs of a sentence count."""
    bare = _masked(command).strip()
    if not bare or bare[0] == "`" or bare.count("`") % 2:
        return False
    opener = bare.split()[0]
    if opener in ("the", "a", "an", "all") or (opener.istitle() and opener.lower() in lexicon.PROSE_OPENERS):
        return False
    return opener in lexicon.TAKES_TEXT or bool(_COMPOUND.search(bare)) or not COMMENTARY.search(bare)


def _kind(bare: str, command_expected: bool) -> LineKind:
    if _COMPOUND.search(bare):
        return "command"
    segments = [words for part in _SEGMENT_END.split(bare) if (words := _PRELUDE.sub("", part, 1).split())]
    if not segments:
        return "command" if command_expected and "$(" in bare else "prose"
    program, *arguments = segments[0]
    sentence = is_sentence(bare, segments, command_expected=command_expected)
    operators, paths = bool(OPERATORS.search(bare)), bool(PATHS.search(bare))
    if lexicon.is_tool(program) or (command_expected and program in lexicon.RARER_TOOLS):
        return "ambiguous" if sentence else "command"
    if program in lexicon.ALSO_WORDS:
        is_task = program in ("make", "go", "just") and arguments[:1] != ["sure"]
        if sentence:
            return "ambiguous" if operators or (command_expected and paths) or is_task else "prose"
        if command_expected:
            return "command" if operators or paths or not _is_a_phrase(program, arguments) else "ambiguous"
        return "command" if operators or (is_task and _names_a_task(arguments)) else "prose"
    if not command_expected:
        return "prose"
    if _opens_a_sentence(program, operators):
        return "ambiguous" if lexicon.is_tool(program.lower()) and not sentence else "prose"
    if sentence:
        # `shop list all` may be the project's own program.
        return "ambiguous" if operators or len(arguments) < 4 else "prose"
    if _NO_PROGRAM.fullmatch(program):
        return "ambiguous"
    is_shell = operators or "/" in program or program in ("[", "[[", ":", ".", "_")
    if not is_shell and len(arguments) == 1 and (program + arguments[0]).isalpha():
        # `mytool check`, but not `looks good` or `reboot device`.
        return "command" if _names_a_task(arguments) or arguments == ["run"] else "ambiguous"
    return "command" if is_shell or sum(word.isalpha() for word in arguments) < 2 else "ambiguous"


def _is_a_phrase(program: str, arguments: list[str]) -> bool:
    """`test login form`, `set password`."""
    return len(arguments) > 1 if program == "test" else program in lexicon.IDLE_VERBS


def _names_a_task(arguments: list[str]) -> bool:
    """`make check` and `go test ./...`, but not `make coffee` or `go back`."""
    return bool(arguments) and bool(re.search("test|check|lint|verify|e2e|build|vet", arguments[0]))


def _opens_a_sentence(program: str, operators: bool) -> bool:
    if "/" in program and program.isascii():
        return False
    capitalised = program[0].isupper() and not program.endswith(".sh")
    return (
        capitalised
        or not program.isascii()
        or program[0] in "`*-"
        or (program.rstrip(")") in lexicon.PROSE_OPENERS and not operators)
    )
