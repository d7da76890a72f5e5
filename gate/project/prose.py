"""Telling a command from a sentence, because real lists keep both under the same keys.

The answer depends on the text alone, never on what is installed, so every machine agrees.
Most of these lines are not bash at all, and `gate status` reads them, so the shell parser is not asked.
"""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from gate.project import lexicon

LineKind = Literal["command", "manual", "prose", "ambiguous"]


class Line(NamedTuple):
    kind: LineKind
    text: str


class _Signs(NamedTuple):
    """What speaks for a command in a line, and what against."""

    program: str
    arguments: list[str]
    sentence: bool
    operators: bool
    paths: bool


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

# The signs by which words that a shell would accept are a sentence after all.
_OPERATORS = re.compile(r"(?<!\S)--?[A-Za-z]|&&|[|$]")
_PATHS = re.compile(r"[<>=/]|\w[.:]\w")
# `-> 200`, `(all green)`, `<repo>`, `and verify that`.
_COMMENTARY = re.compile(
    r"\s(?:[-=]>|[\u2013\u2014\u2192])\s|[\w/.] \([^\W_]|<[A-Za-z][^<>]*[^\s<>\d]>"
    r"|\s(?:should|must|(?:and|then|to) (?:verify|confirm|ensure|expect|observe|see|check))\s"
)

_PUNCTUATED = re.compile(r"[^\W_][.!]$|\)\.$|[A-Za-z][,:.] [A-Za-z]|[A-Za-z] \+ [A-Za-z]")
# `coverage > 80%`, which a shell would take for a redirection.
_THRESHOLD = re.compile(r"(?!echo|test)[\w. ]+ (?:==|[<>]=?) \d[\d.]*(?:%|m?s)?")
# `... returns nothing`.
_VERDICT = re.compile(r"[/.\w] (?:returns|shows|finds|succeeds|exits|should) \w+(?: \w+)*$")
_OTHER_SCRIPT = re.compile(r"[^\x00-\u024f]")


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
    return opener in lexicon.TAKES_TEXT or bool(_COMPOUND.search(bare)) or not _COMMENTARY.search(bare)


def _kind(bare: str, command_expected: bool) -> LineKind:
    if _COMPOUND.search(bare):
        return "command"
    segments = [words for part in _SEGMENT_END.split(bare) if (words := _PRELUDE.sub("", part, 1).split())]
    if not segments:
        return "command" if command_expected and "$(" in bare else "prose"
    signs = _Signs(
        program=segments[0][0],
        arguments=segments[0][1:],
        sentence=_is_sentence(bare, segments, command_expected=command_expected),
        operators=bool(_OPERATORS.search(bare)),
        paths=bool(_PATHS.search(bare)),
    )
    if lexicon.is_tool(signs.program) or (command_expected and signs.program in lexicon.RARER_TOOLS):
        return "ambiguous" if signs.sentence else "command"
    if signs.program in lexicon.ALSO_WORDS:
        return _after_common_word(signs, command_expected)
    return _after_unknown_word(signs) if command_expected else "prose"


def _after_common_word(signs: _Signs, command_expected: bool) -> LineKind:
    """The line opens with a program whose name is also a word: `make`, `test`, `find`."""
    is_task = signs.program in ("make", "go", "just") and signs.arguments[:1] != ["sure"]
    is_shell = signs.operators or (command_expected and signs.paths)
    if signs.sentence:
        return "ambiguous" if is_shell or is_task else "prose"
    if command_expected:
        return "command" if is_shell or not _is_a_phrase(signs.program, signs.arguments) else "ambiguous"
    return "command" if is_shell or (is_task and _names_a_task(signs.arguments)) else "prose"


def _after_unknown_word(signs: _Signs) -> LineKind:
    """A command is expected, and the first word may be the project's own program, as in `shop list all`."""
    program = signs.program
    if _opens_a_sentence(program, signs.operators):
        return "ambiguous" if lexicon.is_tool(program.lower()) and not signs.sentence else "prose"
    if signs.sentence:
        return "ambiguous" if signs.operators or len(signs.arguments) < 4 else "prose"
    if _NO_PROGRAM.fullmatch(program):
        return "ambiguous"
    is_shell = signs.operators or "/" in program or program in ("[", "[[", ":", ".", "_")
    return "command" if is_shell or _could_be_a_call(program, signs.arguments) else "ambiguous"


def _could_be_a_call(program: str, arguments: list[str]) -> bool:
    """`mytool check`, but not `looks good` or `reboot device`."""
    if len(arguments) == 1 and (program + arguments[0]).isalpha():
        return _names_a_task(arguments) or arguments == ["run"]
    return sum(word.isalpha() for word in arguments) < 2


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


def _is_sentence(bare: str, segments: list[list[str]], *, command_expected: bool) -> bool:
    """`bare` has its quoted parts masked, so a quote that is left is an apostrophe."""
    if "'" in bare or _THRESHOLD.fullmatch(bare):
        return True
    return any(_reads_as_sentence(words, command_expected) for words in segments)


def _reads_as_sentence(words: list[str], command_expected: bool) -> bool:
    program, segment = words[0], " ".join(words)
    shell_like = bool(_OPERATORS.search(segment) or _PATHS.search(segment))
    if program in lexicon.TAKES_TEXT and command_expected and (shell_like or program != "test"):
        return program in ("grep", "rg", "test") and bool(_VERDICT.search(segment))
    if _COMMENTARY.search(segment) or _PUNCTUATED.search(segment):
        return True
    if words[-1] in lexicon.NEEDS_AN_OBJECT and command_expected:
        words = words[:-1]
    is_known = shell_like or lexicon.is_tool(program) or program in ("make", "just")
    return _has_words_of_a_sentence(words, command_expected, links_allowed=1 if is_known else 0)


def _has_words_of_a_sentence(words: list[str], command_expected: bool, links_allowed: int) -> bool:
    free = [
        (before, word)
        for before, word in pairwise(["", *words])
        if before not in lexicon.TAKES_A_NAME or word in ("sure", "the")
    ]
    loose = [word for before, word in free if not before.startswith("--") and not _PATHS.search(word)]
    if any(word.lower() in lexicon.SENTENCE_WORDS for _, word in free) or _OTHER_SCRIPT.search(
        "".join(loose)
    ):
        return True
    links = sum(word in lexicon.LINKING_WORDS for word in loose if len(word) > 1 or len(words) > 4)
    if not command_expected:
        # In a language that the lexicon lacks, a long run of plain words still shows.
        return links > 0 or sum(word.isalpha() for word in loose[1:]) > 4
    return links > links_allowed
