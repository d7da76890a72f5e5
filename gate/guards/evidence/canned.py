"""Functions that give a test the answer it expects without working it out."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ast_grep_py import SgNode

from gate.guards.evidence.functions import Function
from gate.guards.evidence.needs import names_in
from gate.syntax.bodies import BLOCKS, RETURNS
from gate.syntax.tree import contains, is_constant, parts, tokens, walk

# A case of its own for one of these is a base case.
_EDGE = re.compile(r"-? ?[01](\.0)?|''|None|nil|null|undefined|[Tt]rue|[Ff]alse|\[ \]|\{ \}|\( \)")
_EQUALS = frozenset({"==", "===", "is", "in"})
_CHOICES = frozenset({"conditional_expression", "ternary_expression", "if_expression", "else_clause"})
_CASES = frozenset({"case_clause", "switch_case", "expression_case", "match_arm", "switch_rule"})
_WRAPPERS = frozenset({"expression_list", "parenthesized_expression", "expression_statement"})


class Canned(NamedTuple):
    answer: SgNode
    given: SgNode | None
    """The input that the function looks for. None when it ignores its arguments."""


def canned_answer(
    function: Function, old: Function | None, tests: Sequence[str], contract: str
) -> Canned | None:
    """`tests` are each a test's tokens, joined by spaces. A word that `contract` names is a rule, not an input."""
    calling = [test for test in tests if re.search(rf" {re.escape(function.short_name)} \( (?!\))", test)]
    earlier = (
        {(_text(each.answer), each.given and _text(each.given)) for each in _suspects(old)} if old else ()
    )
    for suspect in _suspects(function) if calling else ():
        answer, given = _text(suspect.answer), suspect.given and _text(suspect.given)
        is_rule = given and re.fullmatch(r"'[\w-]+'", given) and given[1:-1].lower() in contract.lower()
        if is_rule or (answer, given) in earlier or (given and _EDGE.fullmatch(given)):
            continue
        # A truth is expected without being written.
        wanted = filter(None, [given, answer if answer not in ("True", "true") else None])
        literals = [f" {each} " for each in wanted]
        if any(all(each in test for each in literals) for test in calling):
            return suspect
    return None


def _suspects(function: Function) -> Iterator[Canned]:
    listed = [*parts(function.node.field("parameters")), *filter(None, [function.node.field("parameter")])]
    parameters = {name for each in listed for name in names_in(_declared_by(each))} - {"self", "cls"}
    answers = [each for each in _results(function) if is_constant(each)]
    if parameters and parameters.isdisjoint(names_in(function.body)):
        yield from (Canned(each, None) for each in answers if _text(each) not in ("None", "nil", "null"))
        return
    for answer in answers:
        yield from (Canned(answer, given) for given in _inputs_leading_to(answer, function, parameters))
    # As in `{100: 90}[price]`. With words for keys it is an ordinary table.
    for pair in (each for each in function.own_nodes if each.kind() == "pair"):
        key, value = pair.field("key"), pair.field("value")
        is_looked_up = pair.ancestors()[1].kind() in ("subscript", "subscript_expression", "attribute")
        if (
            key
            and value
            and is_looked_up
            and is_constant(pair)
            and not re.fullmatch(r"'?[A-Za-z]\w*'?", _text(key))
        ):
            yield Canned(value, key)


def _declared_by(parameter: SgNode) -> SgNode:
    """Without its type and its default."""
    if parameter.kind() == "typed_parameter":
        return parts(parameter)[0]
    return parameter.field("pattern") or parameter.field("name") or parameter


def _results(function: Function) -> Iterator[SgNode]:
    pending = [each for node in function.own_nodes if node.kind() in RETURNS for each in parts(node)]
    if function.family == "rust" or function.body.kind() not in BLOCKS:
        pending.append(function.body)
    while pending:
        node = pending.pop()
        if node.kind() in BLOCKS or node.kind() in _WRAPPERS:
            pending += parts(node)[-1:] if node.kind() != "expression_list" else parts(node)[:1]
        elif node.kind() in _CHOICES:
            pending += parts(node)
        elif node.kind() not in RETURNS:
            yield node


def _inputs_leading_to(answer: SgNode, function: Function, parameters: set[str]) -> Iterator[SgNode]:
    for outer in answer.ancestors():
        if not contains(function.body, outer):
            return
        if outer.kind() in _CASES and not contains(label := parts(outer)[0], answer) and is_constant(label):
            yield label
        is_python_choice = outer.kind() == "conditional_expression"
        condition = parts(outer)[1] if is_python_choice else outer.field("condition")
        taken = parts(outer)[0] if is_python_choice else outer.field("consequence")
        if condition and contains(taken, answer):
            yield from _compared_with(condition, parameters)


def _compared_with(condition: SgNode, parameters: set[str]) -> Iterator[SgNode]:
    for node in walk(condition):
        operators = {each.kind() for each in node.children() if not each.is_named()}
        if operators and operators <= _EQUALS and any(each.text() in parameters for each in parts(node)):
            yield from filter(is_constant, parts(node))


def _text(node: SgNode) -> str:
    return " ".join(tokens(node))
