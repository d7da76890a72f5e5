"""gate.yaml as editors save it, and as people get it wrong."""

import codecs

import pytest

from gate.project.read_config import MAX_BYTES, parse_config
from gate.system.errors import BadRequest

CLEAN = "check: make check  # all\nservices:\n  db:\n    kind: postgres\nguards:\n  unwired: off\n"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        codecs.BOM_UTF8 * 2 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("  ", "\t").encode(),
        CLEAN.replace(": ", ":\t").encode(),
        CLEAN.replace("    ", "\t").encode(),
        CLEAN.replace(" ", "\xa0").encode(),
        f"---\n{CLEAN}...\n".encode(),
    ],
    ids=["bom", "two boms", "utf-16", "no bom", "crlf", "tabs", "after colon", "mixed", "nbsp", "markers"],
)
def test_it_reads_like_a_clean_file(content):
    config = parse_config(content)
    assert config == parse_config(CLEAN.encode())
    assert (config.guards, config.services[0].kind) == ({"unwired": "off"}, "postgres")


def test_aliases_and_merges_work():
    config = parse_config(b"services:\n  a: &db {kind: postgres}\n  b: {<<: *db, port: 5433}\n")
    assert [(s.kind, s.options) for s in config.services] == [("postgres", {}), ("postgres", {"port": 5433})]


def test_an_exclamation_mark_is_kept_where_it_is_no_tag():
    assert parse_config(b"check: '! grep TODO'\ne2e: test ! -f x\n").check == "! grep TODO"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("e2e: a\ncheck: ! grep -r TODO src\n", 2, "tag"),
        ("check: !!python/object/apply:os.getcwd []\n", 1, "tag"),
        ("check: a\ncheck: b\n", 2, "twice"),
        ("e2e: a\ncheck: echo a: b\n", 2, "not valid YAML"),
        ("e2e: a\ncheck: \x07\n", 2, "not valid YAML"),
        ("check: a\n---\ncheck: b\n", 2, "not valid YAML"),
        ('check: "\\UFFFFFFFF"\n', None, "not valid YAML"),
        ("e2e: a\n<<<<<<< HEAD\ncheck: a\n", 2, "conflict"),
        (LAUGHS, None, "expands to more than"),
        ("link: &self [*self]\n", None, "expands to more than"),
        ("link: " + "[" * 600 + "]" * 600, None, "expands to more than"),
        ("#" * (MAX_BYTES + 1), None, "larger than 1 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_gets_the_line_and_the_cause(text, line, cause):
    with pytest.raises(BadRequest, match=cause) as caught:
        parse_config(text.encode())
    assert caught.value.problem.line == line
