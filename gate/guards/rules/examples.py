"""Documented examples that a runner executes: Python's doctests and Rust's doc tests."""

import ast
import re
from contextlib import suppress

_RUST_EXAMPLE = re.compile(r"^[ \t]*//[/!] ?```.*\n(?:[ \t]*//[/!].*\n)*?[ \t]*//[/!] ?```", re.MULTILINE)


def with_old_examples(path: str, old: str, new: str) -> str | None:
    """The file as it is now, with the examples that it lost. None if it lost none."""
    if path.endswith(".rs"):
        return _rust(old, new)
    if ">>> " not in old:
        return None
    if not path.endswith(".py"):
        return old if _doctests(old) - _doctests(new) else None
    kept = {example for text in _docstrings(new) for example in _doctests(text)}
    lost = {f"as it was {n}": text for n, text in enumerate(_docstrings(old), 1) if _doctests(text) - kept}
    # doctest runs the strings of `__test__` as it does docstrings.
    return f"{new}\n__test__ = {lost!r}\n" if lost else None


def _doctests(text: str) -> set[tuple[str, str, tuple[int, ...]]]:
    import doctest

    with suppress(ValueError):
        return {(e.source, e.want, tuple(e.options)) for e in doctest.DocTestParser().get_examples(text)}
    return set()


def _docstrings(source: str) -> list[str]:
    holders = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    with suppress(SyntaxError, ValueError):
        return [
            ast.get_docstring(node) or "" for node in ast.walk(ast.parse(source)) if isinstance(node, holders)
        ]
    return []


def _rust(old: str, new: str) -> str | None:
    def examples(source: str) -> list[str]:
        return [re.sub(r"(?m)^[ \t]*//[/!]", "///", found) for found in _RUST_EXAMPLE.findall(source)]

    lost = [example for example in examples(old) if example not in examples(new)]
    items = (f"\n{example}\n#[cfg(doctest)]\npub struct AsItWas{n};\n" for n, example in enumerate(lost, 1))
    return new + "".join(items) if lost else None
