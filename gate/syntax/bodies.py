"""Whether a function's body does anything."""

import re
from typing import Literal

from ast_grep_py import SgNode

from gate.syntax.tree import CALLS, STRINGS, callee, is_constant, is_docstring, parts, walk

Body = Literal["real", "empty", "not_implemented", "constant"]

BLOCKS = frozenset({"block", "statement_block", "statement_list", "constructor_body"})
RETURNS = frozenset({"return_statement", "return_expression"})
RAISES = frozenset({"raise_statement", "throw_statement"})
_NOTHING = frozenset({"pass_statement", "ellipsis", "empty_statement", "string"})

_UNFINISHED = re.compile(
    r"not[\s_-]*(yet[\s_-]*|been\s*)?impl|unimplemented|implement\s*(me|this|later)|to be implemented"
    r"|not supported yet|coming soon|^\W*(todo|tbd|fixme|nyi|wip|stub)\b(\W*$|\s*[:(-]|\s+implement)",
    re.IGNORECASE,
)
_UNFINISHED_TYPE = re.compile(r"\w*(Not(Yet)?Implemented|Unimplemented|NOT_IMPLEMENTED)\w*")
_FAILS = re.compile(r"(panic!?|bail!|Err|errors\.New|fmt\.Errorf|status\.Errorf?|Promise\.reject|abort)")
_CHATTER = re.compile(
    r"(print|println!|(console|log|logger|logging|LOG|LOGGER|System\.out)\.\w+|fmt\.Print\w*)"
)
_DISCARD = re.compile(r"(del\s[\w\s,]+|void\s+\w+|(let\s+)?_\s*=\s*\(?[\w\s,&]+\)?);?$")
_MESSAGE = re.compile(r"""((const|let|var|String)\s+)?\w+\s*:?=\s*f?["'`].*["'`];?""", re.DOTALL)
_IMPORTS = frozenset({"import_statement", "import_from_statement", "use_declaration"})


def classify(body: SgNode) -> Body:
    """`body` is a block, or the expression of an arrow function."""
    if body.kind() not in BLOCKS:
        return _outcome(body, [])
    steps = [step for step in statements(body) if step.kind() not in _NOTHING]
    if not steps:
        return "empty"
    for position, step in enumerate(steps):
        if position == len(steps) - 1 or not _is_preamble(step):
            return _outcome(step, steps[:position])
    return "real"


def statements(block: SgNode) -> list[SgNode]:
    found = []
    for part in parts(block):
        if part.kind() == "statement_list":
            found += statements(part)
        else:
            found += parts(part) if part.kind() == "expression_statement" else [part]
    return found


def is_bookkeeping(step: SgNode) -> bool:
    """A filler, an import, or silencing an unused argument."""
    if step.kind() in ("pass_statement", "ellipsis", "empty_statement", *_IMPORTS) or is_docstring(step):
        return True
    return _DISCARD.match(step.text()) is not None


def _is_preamble(step: SgNode) -> bool:
    """Logging, an import, a message for the error to come, or silencing an unused argument."""
    if step.kind() in CALLS:
        return bool(_CHATTER.fullmatch(callee(step)))
    return step.kind() in _IMPORTS or bool(_DISCARD.match(step.text()) or _MESSAGE.fullmatch(step.text()))


def _outcome(step: SgNode, preamble: list[SgNode]) -> Body:
    if _gives_up(step, preamble):
        return "not_implemented"
    if any(earlier.kind() in CALLS for earlier in preamble) or step.kind() in RAISES:
        return "real"
    if step.kind() in RETURNS and not parts(step):
        return "empty"
    is_value = step.kind() in RETURNS or not step.kind().endswith("statement")
    return "constant" if is_value and is_constant(step) else "real"


def _gives_up(step: SgNode, preamble: list[SgNode]) -> bool:
    values = [step]
    while values and values[0].kind() in {*RETURNS, "expression_list"}:
        values = parts(values[0])
    if not values:
        return False
    last = values[-1]
    called = callee(last) if last.kind() in CALLS else ""
    if called.rpartition("::")[2] in ("todo!", "unimplemented!"):
        return True
    raises = last.kind() in RAISES or re.match(r"assert\s+(False|0)\b", last.text())
    if not raises and not _FAILS.fullmatch(called):
        return bool(re.fullmatch(r"(\w+\.)?[Ee]rr(NotImplemented|Unimplemented)", last.text()))
    nodes = [node for statement in (*preamble, last) for node in walk(statement)]
    messages = [node.text().lstrip("fr") for node in nodes if node.kind() in STRINGS]
    names = [node.text() for node in nodes if node.kind().endswith("identifier")]
    if any(node.text() == "501" for node in nodes):
        return True
    if any(map(_UNFINISHED_TYPE.fullmatch, names)) or any(map(_UNFINISHED.search, messages)):
        return True
    # With a reason of its own ("read-only list") it is Java's way to refuse an optional operation.
    return "UnsupportedOperationException" in names and not messages
