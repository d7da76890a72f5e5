"""Reads bash: its pipelines, and the words and redirections of each command.

The grammar finds words, quotes and compound commands well, but nests `|`, `&&` and redirections by
other rules than bash's. So its tree is flattened into pieces, which are then grouped as bash groups them.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, pairwise, takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

if TYPE_CHECKING:
    from ast_grep_py import SgNode


class Redirect(NamedTuple):
    operator: str
    """With its descriptor: `>`, `2>&`, `<<`."""
    target: str


@dataclass(frozen=True)
class ShellCommand:
    start: int
    end: int
    words: tuple[str, ...] = ()
    """Without their quotes, and with expansions as written. For a compound command, those of its head."""
    assignments: tuple[str, ...] = ()
    """The `NAME=value` before the first word, as written."""
    redirects: tuple[Redirect, ...] = ()
    keyword: str = ""
    """What opens a compound command: `(`, `{`, `((`, `if`, `for`, `while`, `until`, `case`, `function`."""
    body: "tuple[Pipeline, ...]" = ()
    """All that a compound command holds, conditions and branches alike."""
    substitutions: "tuple[Pipeline, ...]" = ()
    """What runs inside `$(...)`, backticks and `<(...)`."""


@dataclass(frozen=True)
class Pipeline:
    stages: tuple[ShellCommand, ...]
    after: str = ""
    """`&&` or `||` where that joins it to the pipeline before. `then`, `elif` or `else` after those."""
    negated: bool = False
    in_background: bool = False


class ShellScript(NamedTuple):
    pipelines: tuple[Pipeline, ...]
    """Those at the top level."""
    is_understood: bool
    """False after a syntax error, real or the grammar's own. The pipelines are then a best guess."""

    @property
    def commands(self) -> list[ShellCommand]:
        """Every simple command that has a program, however deep, in the order of the text."""
        stages = (stage for pipeline in walk(self.pipelines) for stage in pipeline.stages)
        return sorted((s for s in stages if s.words and not s.keyword), key=lambda stage: stage.start)


def walk(pipelines: Iterable[Pipeline]) -> Iterator[Pipeline]:
    """The pipelines, and all those inside them."""
    for pipeline in pipelines:
        yield pipeline
        for stage in pipeline.stages:
            yield from walk(stage.substitutions + stage.body)


def statements(pipelines: Iterable[Pipeline]) -> list[list[Pipeline]]:
    """The pipelines in the groups that `&&` and `||` make of them."""
    groups: list[list[Pipeline]] = []
    for pipeline in pipelines:
        if pipeline.after in ("&&", "||") and groups:
            groups[-1].append(pipeline)
        else:
            groups.append([pipeline])
    return groups


_ONLY_WORDS = re.compile(r"[\w./-]+(?: [\w./:,=@%+*-]+)*")
_RESERVED = frozenset("{ } if then elif else fi for while until do done case esac".split())


@lru_cache(maxsize=256)
def parse_shell(text: str) -> ShellScript:
    """Positions count characters of `text`. A program with plain arguments does not load the grammar."""
    if _ONLY_WORDS.fullmatch(text) and text.split()[0] not in _RESERVED:
        return ShellScript((Pipeline((ShellCommand(0, len(text), tuple(text.split())),)),), True)
    root = _tree(text.encode(errors="replace").decode())
    try:
        script = ShellScript(_pipelines(_pieces(root)), True)
    except RecursionError:
        return ShellScript((), False)
    is_broken = any(map(_is_error, _descendants(root))) or any(
        command.words[0] in _RESERVED for command in script.commands
    )
    return script._replace(is_understood=not is_broken)


def _tree(text: str) -> "SgNode":
    from ast_grep_py import SgRoot

    while True:
        root = SgRoot(text, "bash").root()
        position = next(_missed_line_ends(root, text), None)
        if position is None:
            return root
        text = f"{text[:position]};{text[position + 1 :]}"


def _missed_line_ends(root: "SgNode", text: str) -> Iterator[int]:
    """After `a | b | c`, the grammar may read the next line as more arguments of `c`."""
    for node in _descendants(root):
        if node.kind() in ("command", "file_redirect", "declaration_command", "unset_command"):
            words = [child for child in node.children() if child.kind() != "comment"]
            for before, word in pairwise(words):
                gap = text[_end(before) : _start(word)].replace("\\\n", "")
                if "\n" in gap and text[_end(before)].isspace():
                    yield _end(before)


def _is_error(node: "SgNode") -> bool:
    # The grammar makes up for a missing token with an empty one.
    is_missing = _start(node) == _end(node) and not node.kind().startswith(("heredoc", "program"))
    return is_missing or node.kind() == "ERROR"


_Role = Literal["word", "redirect", "compound", "operator"]


class _Piece(NamedTuple):
    role: _Role
    node: "SgNode"


_SEQUENCES = frozenset("program do_group elif_clause else_clause case_item ERROR".split())
_TRANSPARENT = frozenset(
    "list pipeline redirected_statement negated_command command command_name variable_assignments"
    " declaration_command unset_command".split()
)
_COMPOUNDS = frozenset(
    "subshell compound_statement if_statement for_statement c_style_for_statement while_statement"
    " case_statement function_definition".split()
)
_REDIRECTS = frozenset({"file_redirect", "heredoc_redirect", "herestring_redirect"})
_STATEMENTS = _TRANSPARENT | _COMPOUNDS | _SEQUENCES | {"test_command", "variable_assignment"}
_NOT_IN_HEAD = _STATEMENTS | _REDIRECTS | {"comment"}
_OPERATORS = frozenset({"|", "|&", "&&", "||", "!", "&", ";", "then", "elif", "else"})


def _pieces(node: "SgNode") -> Iterator[_Piece]:
    kind = node.kind()
    if kind in _SEQUENCES:
        yield from _statements(node)
    elif kind in _TRANSPARENT:
        for child in node.children():
            yield from _pieces(child)
    elif kind in _REDIRECTS:
        yield _Piece("redirect", node)
        # The grammar puts the rest of the line inside the redirection.
        for child in node.children()[len(_own_parts(node)) :]:
            if child.kind() not in ("heredoc_body", "heredoc_end"):
                yield from _pieces(child)
    elif kind in _COMPOUNDS:
        yield _Piece("compound", node)
    elif kind == "test_command":
        yield from (_Piece("word", word) for word in _test_words(node))
    elif kind != "comment":
        yield _Piece("operator" if kind in _OPERATORS else "word", node)


def _statements(parent: "SgNode") -> Iterator[_Piece]:
    for child in parent.children():
        if child.kind() in _STATEMENTS or child.kind() in _OPERATORS:
            if child.is_named():
                # A line's end is no node, so the parent stands in for it.
                yield _Piece("operator", parent)
            yield from _pieces(child)


def _test_words(node: "SgNode") -> Iterator["SgNode"]:
    for child in node.children():
        if child.kind().endswith("_expression"):
            yield from _test_words(child)
        else:
            yield child


def _own_parts(redirect: "SgNode") -> list["SgNode"]:
    """Its descriptor, operator and target."""
    parts = redirect.children()
    operator = 1 if parts[0].kind() == "file_descriptor" else 0
    return parts[: operator + (1 if parts[operator].text().endswith("&-") else 2)]


def _pipelines(pieces: Iterable[_Piece]) -> tuple[Pipeline, ...]:
    found: list[Pipeline] = []
    pipeline = Pipeline(())
    for command, operator in _commands(pieces):
        if command:
            pipeline = replace(pipeline, stages=(*pipeline.stages, command))
        if operator == "!":
            pipeline = replace(pipeline, negated=True)
        elif operator not in ("|", "|&") and pipeline.stages:
            found.append(replace(pipeline, in_background=operator == "&"))
            pipeline = Pipeline(())
        if operator in ("&&", "||", "then", "elif", "else"):
            pipeline = replace(pipeline, after=operator)
    return tuple(found)


def _commands(pieces: Iterable[_Piece]) -> Iterator[tuple[ShellCommand | None, str]]:
    """Each command, with the operator that ends it."""
    held: list[_Piece] = []
    for piece in pieces:
        if piece.role == "operator":
            yield _command(held), piece.node.kind()
            held = []
        else:
            held.append(piece)
    yield _command(held), ";"


def _command(pieces: list[_Piece]) -> ShellCommand | None:
    if not pieces:
        return None
    role, last = pieces[-1]
    end = _end(_own_parts(last)[-1] if role == "redirect" else last)
    nodes = {wanted: [node for role, node in pieces if role == wanted] for wanted in get_args(_Role)}
    command = ShellCommand(_start(pieces[0].node), end, redirects=tuple(map(_redirect, nodes["redirect"])))
    words = nodes["word"]
    for compound in nodes["compound"]:
        keyword = "function" if compound.kind() == "function_definition" else compound.children()[0].text()
        command = replace(command, keyword=keyword, body=_pipelines(_statements(compound)))
        words = [c for c in compound.children() if c.is_named() and c.kind() not in _NOT_IN_HEAD]
    assignments = list(takewhile(lambda word: word.kind() == "variable_assignment", words))
    expanded = chain(words, *map(_expanded_parts, nodes["redirect"]))
    return replace(
        command,
        words=tuple(map(_unquoted, words[len(assignments) :])),
        assignments=tuple(word.text() for word in assignments),
        substitutions=tuple(chain.from_iterable(map(_substitutions, expanded))),
    )


def _redirect(node: "SgNode") -> Redirect:
    parts = _own_parts(node)
    if not parts[-1].is_named():
        return Redirect("".join(part.text() for part in parts), "")
    return Redirect("".join(part.text() for part in parts[:-1]), _unquoted(parts[-1]))


def _expanded_parts(redirect: "SgNode") -> list["SgNode"]:
    return [*_own_parts(redirect), *(c for c in redirect.children() if c.kind() == "heredoc_body")]


def _substitutions(node: "SgNode") -> Iterator[Pipeline]:
    if node.kind() in ("command_substitution", "process_substitution"):
        yield from _pipelines(_statements(node))
    else:
        for child in node.children():
            yield from _substitutions(child)


def _unquoted(word: "SgNode") -> str:
    match word.kind():
        case "word":
            return re.sub(r"\\(.)", r"\1", word.text())
        case "string":
            return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", word.text()[1:-1])
        case "raw_string" | "ansi_c_string":
            return word.text().partition("'")[2][:-1]
        case "concatenation" | "variable_assignment":
            return "".join(map(_unquoted, word.children()))
    return word.text()


def _descendants(root: "SgNode") -> Iterator["SgNode"]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.children()))


def _start(node: "SgNode") -> int:
    return node.range().start.index


def _end(node: "SgNode") -> int:
    return node.range().end.index
