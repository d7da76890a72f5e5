"""Telling a command from a sentence, because real lists keep both under the same keys.

The answer depends on the text alone, never on what is installed, so every machine agrees.
"""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from gate.model import lexicon

LineKind = Literal["command", "manual", "prose", "ambiguous"]


class Line(NamedTuple):
    kind: LineKind
    text: str


_RUN_PREFIX = re.compile(r"(?:run\s*[:\uff1a]|\$ )\s*(\S.*)", re.IGNORECASE | re.DOTALL)
_MANUAL = re.compile(r"manual(?:\.|\s*(?:[:\uff1a]|\s[-\u2013\u2014]\s)\s*(.*))?", re.IGNORECASE | re.DOTALL)
_BACKTICKED = re.compile(r"`([^`]+)`\.?|```(?:\w*\n)?([^`]+)```")
_PLACEHOLDER = re.compile(r"(?i:todo|tbd|n/a|none|null)(?:$|\s*[:.(-](?!\w))|(?:TODO|TBD)\s|[-?.]+$")
_UNRUNNABLE = re.compile(r"[\x00\ud800-\udfff]")

# What the shell takes as one word, or passes over.
_OPAQUE = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\(\([^()]*\)\)|(?<!\S)#[^\n]*|<<.*""", re.DOTALL)
_SEGMENT_END = re.compile(r"&&|\|\||[;|\n]|[$<]\(|& ")
_PRELUDE = re.compile(r"(?:\s*(?:[A-Za-z_]\w*=\S*|[!({]))*\s*")
_COMPOUND = re.compile(
    r"(?:^|[;&|\n])\s*(?:if|for|while|until|case)\s.*[;\n]\s*(?:fi|done|esac)\b", re.DOTALL
)
_OPERATORS = re.compile(r"(?<!\S)--?[A-Za-z]|&&|[|$]")
_PATHS = re.compile(r"[<>=/]|\w[.:]\w")
_NO_PROGRAM = re.compile(
    r"(?![./~]|bin/|scripts?/)(?:\S+\.(?:py|[cm]?[jt]sx?|go|rs|java|rb|php|md|json|ya?ml|toml|html|feature)"
    r"(?:::\S+)?,?|\S+/|test_\w+|\w+://\S+|\d+)"
)
_COMMENTARY = re.compile(
    r"\s(?:[-=]>|[\u2013\u2014\u2192])\s|[\w/.] \([^\W_]|<[A-Za-z][^<>]*[^\s<>\d]>"
    r"|\s(?:should|must|(?:and|then|to) (?:verify|confirm|ensure|expect|observe|see|check))\s"
)
_PUNCTUATED = re.compile(r"[^\W_][.!]$|\)\.$|[A-Za-z][,:.] [A-Za-z]|[A-Za-z] \+ [A-Za-z]")
_THRESHOLD = re.compile(r"(?!echo|test)[\w. ]+ (?:==|[<>]=?) \d[\d.]*(?:%|m?s)?")
_VERDICT = re.compile(r"[_/.\w] (?:returns|shows|finds|succeeds|exits|should) \w+(?: \w+)*$")
_OTHER_SCRIPT = re.compile(r"[^\x00-\u024f]")
_PREPARES = re.compile(
    r"(?:cd|mkdir|rm|cp|mv|touch|export|source|echo|sleep|kill|cat|ls|pip\d?|git (?!diff|grep)\w+)\b[^&|;]*$"
    r"|[^&|;]*(?<!\S)(?:install|sync|init|up|down|start|dev|serve|runserver|deploy|publish|migrate|upgrade)"
    r"(?!\S)[^&|;]*$"
)
_MENTIONS_A_COMMAND = re.compile(r"(?:(?:run|execute)\s+`?|`)([^\s`]+)", re.IGNORECASE)


def read_line(text: str, *, command_expected: bool) -> Line:
    """`command_expected` is for keys such as `verification`, as opposed to `steps`."""
    text = text.strip()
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
    if kind == "prose" and (mention := _MENTIONS_A_COMMAND.match(text)) and _is_tool(mention[1]):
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
    return opener.lower() not in ("the", "a", "an", "all") and (
        opener in lexicon.TAKES_TEXT or bool(_COMPOUND.search(bare)) or not _COMMENTARY.search(bare)
    )


def _kind(bare: str, command_expected: bool) -> LineKind:
    if _COMPOUND.search(bare):
        return "command"
    segments = [words for part in _SEGMENT_END.split(bare) if (words := _PRELUDE.sub("", part, 1).split())]
    if not segments:
        return "command" if command_expected and "$(" in bare else "prose"
    program, *arguments = segments[0]
    sentence = "'" in bare or bool(_THRESHOLD.fullmatch(bare))
    sentence = sentence or any(_reads_as_sentence(words, command_expected) for words in segments)
    operators, paths = bool(_OPERATORS.search(bare)), bool(_PATHS.search(bare))
    if _is_tool(program):
        return "ambiguous" if sentence else "command"
    if program in lexicon.ALSO_WORDS:
        is_task = program in ("make", "go", "just") and arguments[:1] != ["sure"]
        if sentence:
            return "ambiguous" if operators or (command_expected and paths) or is_task else "prose"
        if command_expected:
            return "command" if operators or paths or program != "test" or len(arguments) < 2 else "ambiguous"
        return "command" if operators or (is_task and _names_a_task(arguments)) else "prose"
    if not command_expected or _opens_a_sentence(program, operators):
        return "prose"
    if sentence:
        return "ambiguous" if operators else "prose"
    if _NO_PROGRAM.fullmatch(program):
        return "ambiguous"
    is_shell = operators or "/" in program or program in ("[", "[[", ":", ".", "_")
    return "command" if is_shell or sum(word.isalpha() for word in arguments) < 2 else "ambiguous"


def _is_tool(program: str) -> bool:
    if program.startswith(("./", "../", ".venv/", "node_modules/.bin/")):
        return True
    return program in lexicon.TOOLS or program.rstrip("0123456789.") in lexicon.TOOLS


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
        or (program in lexicon.PROSE_OPENERS and not operators)
    )


def _reads_as_sentence(words: list[str], command_expected: bool) -> bool:
    segment = " ".join(words)
    shell_like = bool(_OPERATORS.search(segment) or _PATHS.search(segment))
    if words[0] in lexicon.TAKES_TEXT and command_expected and (shell_like or words[0] != "test"):
        # Its arguments may be any words at all, but nobody searches for these.
        return words[0] in ("grep", "rg", "test") and bool(_VERDICT.search(segment))
    pairs = [
        (before, word)
        for before, word in pairwise(["", *words])
        if before not in lexicon.TAKES_A_NAME or word in ("sure", "the")
    ]
    free = [word for _, word in pairs]
    if _COMMENTARY.search(segment) or _PUNCTUATED.search(segment):
        return True
    if any(word.lower() in lexicon.SENTENCE_WORDS for word in free):
        return True
    loose = [word for before, word in pairs if not before.startswith("--") and not _PATHS.search(word)]
    if any(map(_OTHER_SCRIPT.search, loose)):
        return True
    links = sum(word in lexicon.LINKING_WORDS for word in loose if len(word) > 1 or len(words) > 4)
    if command_expected and (shell_like or _is_tool(words[0]) or words[0] in ("make", "just")):
        return links >= 2
    return links >= 1 or (not command_expected and sum(word.isalpha() for word in loose[1:]) > 4)
