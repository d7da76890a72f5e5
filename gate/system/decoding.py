"""Turning a user's file into text, and edited text back into that file's bytes."""

import codecs
import json


def to_text(content: bytes, errors: str = "replace") -> str:
    """Reads UTF-8, UTF-16 or UTF-32, and drops byte order marks."""
    return content.decode(json.detect_encoding(content), errors).lstrip("\ufeff")


def encode_like(original: bytes, text: str) -> bytes:
    """The text with the original's encoding, byte order and marks."""
    codec = codec_of(original)
    with_marks = original.decode(codec, "replace")
    marks = with_marks[: len(with_marks) - len(with_marks.lstrip("\ufeff"))]
    return (marks + text).encode(codec)


def codec_of(content: bytes) -> str:
    """The codec for adding to these bytes: one that writes no mark of its own."""
    codec = json.detect_encoding(content).removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        return codec + ("-le" if content.startswith(codecs.BOM_LE) else "-be")
    return codec
