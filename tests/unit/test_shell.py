import subprocess
import sys

import pytest

from gate.syntax.shell import parse_shell


def outline(text):
    """The top level, with each stage's own text in brackets."""
    return " ".join(
        f"{pipeline.after or ';'} {'!' if pipeline.negated else ''}"
        + "".join(f"<{text[stage.start : stage.end]}>" for stage in pipeline.stages)
        + ("&" if pipeline.in_background else "")
        for pipeline in parse_shell(text).pipelines
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("é > f && b 2>/dev/null | c", "; <é > f> && <b 2>/dev/null><c>"),
        ("a | b | c && d |& e || f &\n! g | h", "; <a><b><c> && <d><e> || <f>& ; !<g><h>"),
        ("a | b | c # why\nd && e >f", "; <a><b><c> ; <d> && <e >f>"),
        ("a | b | c\nif d; then e >f; fi", "; <a><b><c> ; <if d; then e >f; fi>"),
        ("cat <<END | a && b\nx | y\nEND\nc", "; <cat <<END><a> && <b> ; <c>"),
        ("[[ a && b ]] || { c; d; } >f | e", "; <[[ a && b ]]> || <{ c; d; } >f><e>"),
        ("A=1\nB=2 a \\\n  b |\n  c", "; <A=1> ; <B=2 a \\\n  b><c>"),
    ],
)
def test_commands_are_grouped_as_bash_groups_them(text, expected):
    assert outline(text) == expected
    assert parse_shell(text).is_understood


def test_words_lose_their_quotes_and_keep_their_expansions():
    (command,) = parse_shell(r"""A='x y' run "a \"$B\""'c' d\ e 2>&1 >"o ut" --k={f,g} # h""").commands
    assert command.assignments == ("A='x y'",)
    assert command.words == ("run", 'a "$B"c', "d e", "--k={f,g}")
    assert command.redirects == (("2>&", "1"), (">", "o ut"))


def test_commands_are_found_at_any_depth():
    text = 'f() { a; }; for x in $(b); do c "`d`" <(e); done; case $x in y|z) g;; esac; export V=$(h) # i'
    assert [command.words[0] for command in parse_shell(text).commands] == [*"abcdeg", "export", "h"]


@pytest.mark.parametrize("text", ["echo 'open", "if a; then b", "a |", "(a", "time { a; } | b", "fi"])
def test_what_the_grammar_cannot_read_is_marked(text):
    assert not parse_shell(text).is_understood


def test_plain_words_do_not_load_the_grammar():
    code = (
        "import sys; from gate.syntax.shell import parse_shell;"
        "print(parse_shell('pytest -q tests/a.py::b').commands[0].words, 'ast_grep_py' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed == "('pytest', '-q', 'tests/a.py::b') False\n"
