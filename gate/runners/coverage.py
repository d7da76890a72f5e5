"""Reading which lines ran from a Cobertura or an LCOV report."""

import posixpath
from collections.abc import Collection, Iterator
from xml.etree import ElementTree

from gate.system.errors import BadRequest

USUAL_REPORTS = (
    "coverage.xml",
    "cobertura.xml",
    "lcov.info",
    "coverage.lcov",
    "coverage/lcov.info",
    "coverage/cobertura-coverage.xml",
    "coverage/coverage.xml",
)

# For each file, whether each of its executable lines ran.
Coverage = dict[str, dict[int, bool]]


def read_coverage(name: str, text: str, files: Collection[str]) -> Coverage:
    """The report's entries under the paths of `files`. It may have been written in another checkout."""
    coverage: Coverage = {}
    resolved: dict[tuple[str, ...], str | None] = {}
    text = text.lstrip("\ufeff \r\n")
    try:
        for spellings, line, hits in _cobertura(text) if text.startswith("<") else _lcov(text):
            if spellings not in resolved:
                resolved[spellings] = _resolve(spellings, files)
            if path := resolved[spellings]:
                lines = coverage.setdefault(path, {})
                lines[int(line)] = lines.get(int(line), False) or float(hits) > 0
    except (ElementTree.ParseError, ValueError) as error:
        raise BadRequest(
            f"not a Cobertura or LCOV report: {error}",
            why="Coverage is read from the report, never estimated.",
            fix="Write it again, for example with `coverage xml` or `vitest --coverage.reporter=lcov`.",
            file=name,
        ) from None
    return coverage


def _cobertura(text: str) -> Iterator[tuple[tuple[str, ...], str, str]]:
    root = ElementTree.fromstring(text)
    if root.tag != "coverage" or root.find("project") is not None:
        raise ValueError("it is another kind of XML")
    folders = [source.text.strip() for source in root.iter("source") if source.text]
    for unit in root.iter("class"):
        name = unit.get("filename", "")
        spellings = (*(f"{folder}/{name}" for folder in folders), name)
        for line in unit.iter("line"):
            yield spellings, line.get("number", ""), line.get("hits", "")


def _lcov(text: str) -> Iterator[tuple[tuple[str, ...], str, str]]:
    name = None
    for row in text.splitlines():
        key, _, value = row.strip().partition(":")
        if key == "SF":
            name = value
        elif key == "DA" and name:
            line, hits, *_ = value.split(",")
            yield (name,), line, hits
    if name is None:
        raise ValueError("it names no source file")


def _resolve(spellings: tuple[str, ...], files: Collection[str]) -> str | None:
    """The file with the longest path that a spelling ends in; or the only one that ends in the spelling."""
    names = [posixpath.normpath(spelling.replace("\\", "/")) for spelling in spellings]
    tails = [
        "/".join(parts[start:])
        for name in names
        for parts in [name.split("/")]
        for start in range(len(parts))
    ]
    if known := [tail for tail in tails if tail in files]:
        return max(known, key=len)
    longer = [path for path in files if path.endswith(f"/{names[-1]}")]
    return longer[0] if len(longer) == 1 else None
