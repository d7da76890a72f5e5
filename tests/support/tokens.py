"""Made-up credentials, put together at run time so that this repository holds none."""

from base64 import b64encode
from hashlib import sha512

NOISE = "".join(filter(str.isalnum, b64encode(sha512(b"gate").digest()).decode()))[:64]
GITHUB_TOKEN = "ghp" + "_" + NOISE[:36]
KEY_HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"
PRIVATE_KEY = f"{KEY_HEADER}\n{NOISE}\n{NOISE[::-1]}\n{KEY_HEADER.replace('BEGIN', 'END')}\n"
