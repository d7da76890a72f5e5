"""Tells a file of tests that needs a runner from a script that runs its own."""

import ast

_FINDS_TESTS = {"globals", "locals", "vars", "dir", "modules", "main", "testmod"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def only_defines_tests(source: bytes) -> bool:
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError):
        return False
    definitions = {node.name: node for node in body if isinstance(node, _DEFINITIONS)}
    tests = {name for name, node in definitions.items() if _is_test(node)}
    running: list[ast.AST] = [node for node in body if not isinstance(node, _DEFINITIONS)]
    while running:
        for node in ast.walk(running.pop()):
            name = getattr(node, "id", None) or getattr(node, "attr", None)
            if isinstance(node, ast.Assert) or name in tests or name in _FINDS_TESTS - definitions.keys():
                return False
            if name in definitions:
                running.append(definitions.pop(name))
    return bool(tests)


def _is_test(node: ast.AST) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(map(_is_test, node.body))
    return isinstance(node, _DEFINITIONS) and node.name.startswith("test")
