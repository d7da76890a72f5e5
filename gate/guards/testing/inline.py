"""Rust keeps tests in the source file. This takes the two apart, to pair each with the other's past."""

from gate.syntax.tree import parse, parts, start_of


def has_inline_tests(path: str, text: str | None) -> bool:
    return path.endswith(".rs") and bool(text) and bool(split(path, text or "")[1])


def split(path: str, text: str) -> tuple[str, str]:
    """The source without its tests, and the tests."""
    tree = parse(path, text)
    source, tests = [], []
    position, start, marked = 0, None, False
    for item in parts(tree.root) if tree else ():
        start = start_of(item) if start is None else start
        if item.kind() == "attribute_item":
            marked |= "".join(item.text().split()) in ("#[test]", "#[cfg(test)]", "#[tokio::test]")
            continue
        if marked:
            source.append(text[position:start])
            position = item.range().end.index
            tests.append(text[start:position])
        start, marked = None, False
    return "".join([*source, text[position:]]), "\n".join(tests)


def combined(path: str, source_from: str, tests_from: str) -> str:
    return f"{split(path, source_from)[0]}\n{split(path, tests_from)[1]}\n"
