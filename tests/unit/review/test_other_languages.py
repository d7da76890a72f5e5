import pytest

from gate.review.code.other_languages import functions


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.c", "static int *cut(int a)\n{ return 0; }\nint declared(int);", [("cut", 1, 2, "empty")]),
        ("a.cpp", "int A::cut(int a) const { return a + 1; }", [("cut", 1, 1, "real")]),
        (
            "a.cs",
            "class A {\n[Get]\npublic int Cut(int a) { throw new NotImplementedException(); }\n}",
            [("Cut", 3, 3, "not_implemented")],
        ),
        ("a.kt", "@Route(1) fun cut(a: Int): Int { return a + 1 }", [("cut", 1, 1, "real")]),
        ("a.rb", "def cut?(a)\n  a\nend\ndef self.go; end", [("cut", 1, 3, "empty"), ("go", 4, 4, "empty")]),
        ("a.lua", "function M.cut(a) return a + 1 end", [("cut", 1, 1, "real")]),
        ("a.ex", "defmodule A do\n  def cut(a) do\n    a + 1\n  end\nend", [("cut", 2, 4, "real")]),
        ("a.dart", "int cut(int a) { return a + 1; }", [("cut", 1, 1, "real")]),
        ("a.zig", "fn cut() void {}", []),
    ],
)
def test_functions_are_found_with_their_lines_and_what_their_body_is(path, text, expected):
    assert [(f.name, f.line, f.end_line, f.body) for f in functions(path, text.split("\n"))] == expected
