"""Reading files of environment variables, such as `.env`."""

import io
import re
from pathlib import Path

from gate.system.decoding import to_text

_NAME = re.compile(r"(?:^|/)(?:\.env(?:rc|[._-][^/]*)?|[^/]*\.env|\.flaskenv|\.dev\.vars)$")
# Compose and Node's dotenv also take `KEY: value`, and make takes `KEY := value` and `KEY ?= value`.
_OTHER_ASSIGNMENT = re.compile(r"^(\s*(?:export[ \t]+)?[\w.-]+)[ \t]*(?:[:?]=|:(?=[ \t]))", re.MULTILINE)


def is_env_file(path: str) -> bool:
    return _NAME.search(path) is not None


def read_env_file(path: Path) -> dict[str, str]:
    """Empty for a file that cannot be read."""
    try:
        return dict(assignments(path.read_bytes())) if path.is_file() else {}
    except OSError:
        return {}


def assignments(content: bytes) -> list[tuple[str, str]]:
    """Names and values in the file's order, repeats included. `${OTHER}` is left as it stands."""
    from dotenv.parser import parse_stream

    text = _OTHER_ASSIGNMENT.sub(r"\1=", to_text(content))
    bindings = parse_stream(io.StringIO(text, newline=None))
    return [(each.key, each.value) for each in bindings if each.key and each.value is not None]
