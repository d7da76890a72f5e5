"""Two rules of the source that no linter here checks."""

import ast
from collections import Counter

import pytest
from radon.complexity import cc_visit_ast
from radon.visitors import Function

from tests.support.project import ROOT

MOST_COMPLEX = 20


@pytest.fixture(scope="module")
def modules():
    return {path: ast.parse(path.read_bytes()) for path in (ROOT / "gate").rglob("*.py")}


def test_no_function_has_too_many_branches(modules):
    blocks = ((path, block) for path, tree in modules.items() for block in cc_visit_ast(tree))
    tangled = [
        f"{path.relative_to(ROOT)}: {block.name}"
        for path, block in blocks
        if isinstance(block, Function) and block.complexity > MOST_COMPLEX
    ]
    assert tangled == []


def test_a_public_class_name_has_one_meaning(modules):
    classes = (node for tree in modules.values() for node in tree.body if isinstance(node, ast.ClassDef))
    counts = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert [name for name, count in counts.items() if count > 1] == []
