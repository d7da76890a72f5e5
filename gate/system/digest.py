"""Digests of JSON values. Stored proofs depend on this encoding, so it can never change."""

import hashlib
import json

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False)

DIGEST_LENGTH = 24
"""How much of a digest names a change that a person may accept."""


def digest_of(value: object) -> str:
    return hashlib.sha256(_CANONICAL.encode(value).encode()).hexdigest()
