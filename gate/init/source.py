"""Where CI gets the gate from. It is on no package index, where its name could be a stranger's package."""

import json
import re
from importlib import metadata
from urllib.parse import urlsplit

from gate.system.errors import BadRequest

DISTRIBUTION = "gatestamp"

_URL = re.compile(r"(?:git\+)?(?:https?|ssh)://[\w.@:/~+%#=&?-]+", re.ASCII)
_PATH = re.compile(r"\.(?:/[\w.+/-]*)?|[\w.+-]+/[\w.+/-]*|[\w.+-]+\.(?:whl|tar\.gz)", re.ASCII)


def checked_source(source: str) -> str:
    if _PATH.fullmatch(source) or (_URL.fullmatch(source) and not urlsplit(source).password):
        return source
    raise BadRequest(
        "--source is neither a URL without a password nor a path in the repository",
        why=f"It is committed, and CI installs from it. The bare name {DISTRIBUTION} could be a stranger's package.",
        fix="Give one such as git+https://HOST/OWNER/REPOSITORY@COMMIT, or ./tools/gate.whl",
    )


def running_source() -> str | None:
    try:
        return source_in(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "")
    except metadata.PackageNotFoundError:
        return None


def source_in(direct_url: str) -> str | None:
    """Pinned, from an installer's `direct_url.json`. None for a folder of this machine."""
    try:
        origin = json.loads(direct_url)
        # What stands before an @ may be a token, except for ssh's user name.
        url = re.sub(r"^(https?://)[^/]*@", r"\1", origin["url"])
        if vcs := origin.get("vcs_info"):
            url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
        digest = origin.get("archive_info", {}).get("hashes", {}).get("sha256")
        details = {"sha256": digest, "subdirectory": origin.get("subdirectory")}
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    fragment = "&".join(f"{key}={value}" for key, value in details.items() if value)
    source = f"{url}#{fragment}" if fragment else url
    return source if _URL.fullmatch(source) else None
