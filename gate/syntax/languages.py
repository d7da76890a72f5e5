"""What a path says about its file. Imports no parser."""

import re
from pathlib import PurePosixPath
from typing import Literal

Language = Literal["python", "javascript", "typescript", "go", "rust", "java"]

_SUFFIXES: dict[Language, str] = {
    "python": ".py .pyi",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .tsx .mts .cts",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_UNREAD_CODE = re.compile(
    r"\.(c|h|cc|cpp|cxx|hpp|cs|fs|vb|rb|php|kts?|scala|groovy|swift|mm?|dart|exs?|erl|hs|ml|clj[sc]?|lua"
    r"|p[lm]|[rR]|jl|zig|nim|sol|sh|bash|zsh|ps1|vue|svelte|astro)$"
)
_TEST_FOLDER = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|__snapshots__|__fixtures__|spec|e2e|cypress|testdata"
    r"|(unit|integration|e2e)[-_]?tests?)/",
    re.IGNORECASE,
)
_TEST_FILE = re.compile(
    r"(^|/)(test_[^/]*\.(py|rb|sh|c|cpp)|conftest\.py|tests?\.(py|rs|sh|[cm]?[jt]s)|test-[^/]*\.[cm]?[jt]s"
    r"|setupTests\.[jt]sx?|(jest|vitest)\.setup\.\w+)$"
    r"|[._-](test|test-d|tst|spec|cy|e2e|e2e-spec)\.[cm]?[jt]sx?$"
    r"|_(tests?|spec)\.(py|go|rs|rb|exs|sh|dart|c|cc|cpp)$"
    r"|(Tests?|[a-z0-9]IT)\.(java|kt|cs|php|scala|swift)$|\.bats$"
)
_FOREIGN = re.compile(
    r"(^|/)(node_modules|vendor|third_party|\.?venv|site-packages|dist|__generated__)/"
    r"|\.min\.js$|_pb2(_grpc)?\.pyi?$|\.pb(\.gw)?\.go$|[._](gen|generated)\.\w+$"
)


def language_of(path: str) -> Language | None:
    """None for a file that we cannot parse."""
    return _LANGUAGES.get(PurePosixPath(path).suffix)


def is_unread_code(path: str) -> bool:
    """Code in a language that we cannot parse, as opposed to prose or data."""
    return bool(_UNREAD_CODE.search(path))


def is_code(path: str) -> bool:
    return language_of(path) is not None or is_unread_code(path)


def is_test_path(path: str) -> bool:
    """Tests, and the helpers and data that live beside them."""
    return bool(_TEST_FOLDER.search(path) or _TEST_FILE.search(path))


def is_vendored(path: str) -> bool:
    """Copied in or generated, so not its committer's own writing."""
    return bool(_FOREIGN.search(path))
