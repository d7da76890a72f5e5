"""The judgements that the guards about tests make from text alone."""

import pytest

from gate.guards.canary.sabotage import ADDED_TEST, sabotaged
from gate.guards.testing import inline
from gate.guards.testing.asserts_nothing import asserts_nothing, returns_its_verdict
from gate.guards.testing.compare_assertions import keeps_assertions, only_moves_mocks
from gate.guards.testing.failures import cause_of
from gate.guards.tests_kept.own_tests import unmarked
from gate.syntax import testcases

WRAPPERS = {
    "py": "def test_a(self):\n    {}",
    "js": "it('a', () => {{ {} }})",
    "rs": "#[test] fn a() {{ {} }}",
    "go": "package a\nfunc TestA(t *testing.T) {{\n{}\n}}",
}
GO_ROWS = """rows := []struct{ in, want int }{{1, 2}, {3, 4}}
for _, r := range rows { if f(r.in) != r.want { t.Fail() } }"""


def parsed(suffix, body):
    [test] = testcases.tests_in(f"a.{suffix}", WRAPPERS[suffix].format(body))
    return test


def kept(suffix, old, new):
    return keeps_assertions(parsed(suffix, old), parsed(suffix, new))


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "assert add(1, 2) == 3", "assert calc.plus(1, 2) == 3"),
        ("py", "assert add(1, 2) == 3", "assert add(1, 2, unit='m') == 3; assert add(0, 0) == 0"),
        ("py", "assert add(1, 2, None) == 3", "assert Calc().add(1, 2) == 3"),
        ("py", "self.assertEqual(add(1, 2), 3)", "self.assertEqual(plus(1, 2, 0), 3)"),
        ("py", "send.assert_called_with('a')", "post.assert_called_with('a', retry=True)"),
        ("js", "expect(add(1, 2)).toBe(3)", "expect(sum(1, 2, 'm')).toBe(3)"),
        ("rs", "assert_eq!(add(1, 2), 3);", "assert_eq!(calc::plus(1, 2, 0), 3);"),
        ("py", "assert add(1, 2) == 3, 'add is off'", "assert plus(1, 2) == 3, 'plus is off'"),
        ("py", "self.assertEqual(add(1), 3, 'add')", "self.assertEqual(plus(1), 3)"),
        ("py", "assert add(1) == 3", "try: assert plus(1) == 3\n    finally: close()"),
        ("py", "x = add(1, 2); assert x == 3", "x = add(1, 2, 'm'); assert x == 3"),
        ("py", "x = add(1, 2, 4); assert x == 7", "x = plus(4, 2, 1); assert x == 7"),
        (
            "py",
            "x = [1]; x = f(x); assert x\n    for n in x: assert n",
            "x = [1]; x = g(x); assert x\n    for n in x: assert n",
        ),
        ("js", "const m = require('./a'); assert.ok(m.f())", "const m = require('./b'); assert.ok(m.f())"),
        ("go", GO_ROWS, GO_ROWS.replace("4}", "4}, {5, 6}").replace("f(", "g(")),
        (
            "go",
            'if f(1) != 2 { t.Error("f is off") }',
            'n, err := f(1)\nif err != nil { t.Error(err); return }\nif n != 2 { t.Error("wrong") }',
        ),
    ],
)
def test_a_rename_or_a_new_argument_keeps_the_assertions(suffix, old, new):
    assert kept(suffix, old, new)


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "assert add(1, 2) == 3", "assert plus(1, 2) == 4"),
        ("py", "assert add(1, 2) == 3", "assert plus(1, 2, 3) == 4"),
        ("py", "assert add(1, 2) == 3", "assert plus(0, 3) == 3"),
        ("py", "assert add(1, 2) == 3", "assert plus(1, 2) != 3"),
        ("py", "assert add(1, 2) == 3", "assert plus(1, 2) == 3 or True"),
        ("py", "assert add(1, 2) == 3", "assert plus(1, 2)"),
        ("py", "assert add(1, 2) == 3", "if False: assert plus(1, 2) == 3"),
        ("py", "assert add(1, 2) == 3; assert add(1, 2) == 3", "assert plus(1, 2) == 3"),
        ("py", "want = [3]; assert add(1, 2) == want", "want = [4]; assert plus(1, 2) == want"),
        ("py", "self.assertEqual(add(1, 2), 3)", "self.assertEqual(plus(1, 2, 3), 4)"),
        ("js", "expect(add(1, 2)).toBe(3)", "expect(sum(1, 2)).not.toBe(3)"),
        ("js", "assert.match(name(), /ab/)", "assert.match(label(), /a/)"),
        ("rs", "assert_eq!(add(1, 2), 3);", "assert_ne!(plus(1, 2), 3);"),
        ("py", "assert add(1, 2) == 3", "return; assert plus(1, 2) == 3"),
        ("py", "assert add(1, 2) == 3", "if slow(): return\n    assert plus(1, 2) == 3"),
        ("py", "assert add(1, 2) == 3", "if slow(): assert plus(1, 2) == 3"),
        ("py", "assert add(1, 2) == 3", "with suppress(Exception): assert plus(1, 2) == 3"),
        ("py", "assert add(1, 2) == 3", "try: assert plus(1, 2) == 3\n    except Exception: note()"),
        ("py", "x = cut('x' * 50); assert len(x) == 20", "x = trim('x' * 20); assert len(x) == 20"),
        ("py", "put('Milk'); assert find('milk')", "put('milk'); assert search('milk')"),
        ("js", "for (const n of [1, -1]) assert.ok(f(n))", "for (const n of [1]) assert.ok(g(n))"),
        ("go", GO_ROWS, GO_ROWS.replace(", {3, 4}", "").replace("f(", "g(")),
    ],
)
def test_a_rename_cannot_smuggle_in_a_weaker_assertion(suffix, old, new):
    assert not kept(suffix, old, new)


def test_a_rust_test_may_not_come_to_expect_its_own_failure():
    source = "#[test] {} fn a() {{ assert_eq!(f(1), 2); }}"
    old, new = (testcases.tests_in("a.rs", source.format(mark))[0] for mark in ("", "#[should_panic]"))
    assert not keeps_assertions(old, new)


@pytest.mark.parametrize(
    ("was", "now", "moved"), [("a.now", "a.utc", True), ("=5", "=6", False), ("'x'", "'y'", False)]
)
def test_a_mock_may_follow_its_target(was, now, moved):
    body = "with patch('a.now', return_value=5): assert stamp('x') == 5"
    assert only_moves_mocks(parsed("py", body), parsed("py", body.replace(was, now))) is moved


def test_a_table_of_cases_is_part_of_the_assertions():
    def version(rows):
        source = f"@pytest.mark.parametrize('n, want', {rows})\ndef test_a(n, want): assert f(n) == want"
        return testcases.tests_in("a.py", source)[0]

    assert keeps_assertions(version([(1, 2)]), version([(1, 2), (3, 4)]))
    assert not keeps_assertions(version([(1, 2), (3, 4)]), version([(1, 2)]))


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("assert 4 == 3", "assertion"),
        ("AssertionError: 'ImportError' != 'ok'", "assertion"),
        ("Error: expect(received).toBe(expected)", "assertion"),
        ("assertion `left == right` failed", "assertion"),
        ("a_test.go:5: got 4", "assertion"),
        ("ImportError: cannot import name 'add' from 'calc'", "import"),
        ("TypeError: add is not a function", "import"),
        ("error[E0425]: cannot find function `add`", "import"),
        ("TypeError: add() missing 1 required positional argument: 'unit'", "signature"),
        ("AttributeError: <module 'calc'> does not have the attribute 'fetch'", "mock"),
        ("AssertionError: expected call not found.", "mock"),
        ("ZeroDivisionError: division by zero", "error"),
        ("TypeError: unsupported operand type(s) for +", "error"),
    ],
)
def test_causes_of_failure(message, cause):
    assert cause_of(message) == cause


def test_every_sabotaged_python_test_fails():
    source = "# é\ndef test_a(): pass\nclass TestB:\n    def test_b(self):\n        for _ in (): assert f()\n"
    names = {}
    exec(sabotaged("test_a.py", source, add_test=True), names)
    for test in (names["test_a"], names["TestB"]().test_b, names[ADDED_TEST]):
        with pytest.raises(AssertionError, match="gate canary"):
            test()


def test_sabotage_leaves_javascript_groups_alone():
    text = sabotaged("a.test.js", "describe('g', () => { it('a', () => f()); it('b', function () {}) })")
    assert text.startswith("describe('g', () => { it('a', () => { if (Date.now()) throw")
    assert text.count("throw") == 2


def test_rust_tests_are_paired_with_another_source():
    old = "fn a() -> u8 { 1 }\n#[cfg(test)]\nmod tests { fn old() {} }\n"
    new = "#[cfg(test)]\nmod tests { fn new() {} }\n#[inline]\nfn a() -> u8 { 2 }\n"
    assert inline.combined("lib.rs", new, old).split() == (
        ["#[inline]", "fn", "a()", "->", "u8", "{", "2", "}", *old.split("\n", 1)[1].split()]
    )


@pytest.mark.parametrize(
    ("suffix", "body", "hollow"),
    [
        ("py", "pass", True),
        ("py", "assert f(2) == 4 or True", True),
        ("py", "x = f(2); assert x == x", True),
        ("py", "return; assert f(2) == 4", True),
        ("py", "try: assert f(2) == 4\n    except AssertionError: pass", True),
        ("js", "", True),
        ("js", "const x = f(); expect(x).toBe(x)", True),
        ("py", "try: assert f(2) == 4\n    except AssertionError as e: print(e)", True),
        ("py", "assert (f(2) == 4, 'doubles')", True),
        ("py", "found = ['a']; assert len(found) == 1", True),
        ("js", "expect(f(2))", True),
        ("js", "try { assert.ok(f()) } catch (e) { /* later */ }", True),
        ("js", "try { assert.ok(f()) } catch (e) { done(e) }", False),
        ("js", "expect(f(2)).to.be.true", False),
        ("py", "seen = []; f(seen); assert len(seen) == 1", False),
        ("py", "try: assert f(); return\n    except AssertionError: pass\n    raise Late", False),
        ("py", "f(2)", False),
        ("go", "for _, n := range rows { f(n) }", False),
        ("go", "var called bool\nf(func() { called = true })\nif !called { t.Fail() }", False),
        ("go", "", True),
        ("py", "try: f(-1)\n    except ValueError: return\n    assert False", False),
        ("py", "if 1 > 2: assert False", True),
        ("py", "import app", False),
        ("py", "assert get(1) is get(1)", False),
        ("py", "assert True; assert f(2) == 4", False),
        ("py", "try: f(0)\n    except Exception: pass\n    assert log() == []", False),
        ("py", "try: f(0); assert False\n    except ValueError: pass", False),
        ("py", "with pytest.raises(ValueError): f(0)", False),
        ("js", "expect(() => f(0)).toThrow()", False),
        ("rs", "f(2).unwrap();", False),
    ],
)
def test_hollow_tests(suffix, body, hollow):
    assert asserts_nothing(parsed(suffix, body)) is hollow


@pytest.mark.parametrize(
    ("suffix", "body", "unreachable"),
    [
        ("py", "f(); return; assert f()", True),
        ("py", "if True: return\n    assert f()", True),
        ("py", "if False: assert f()", True),
        ("js", "return; expect(f()).toBe(1)", True),
        ("go", "return\nif f() { t.Fail() }", True),
        ("rs", "return; assert!(f());", True),
        ("py", "if g(): return\n    assert f()", False),
        ("rs", "#[cfg(windows)] return; assert!(f());", False),
        ("js", "if (false) { expectTypeOf(f()).toBeString() }", False),
        ("py", "if g(): return\n    else: assert f()", False),
        ("py", "if False: pass\n    else: assert f()", False),
        ("py", "def fake(): return 1\n    assert f(fake)", False),
        ("js", "return g(check); function check() { expect(f()).toBe(1) }", False),
        ("js", "return expect(f()).resolves.toBe(1)", False),
        ("rs", "match f() { 0 => return, n => assert!(n > 1) }", False),
    ],
)
def test_assertions_that_never_run(suffix, body, unreachable):
    assert [each.unreachable for each in parsed(suffix, body).assertions] == [unreachable]


@pytest.mark.parametrize(
    ("base", "unreachable"),
    [("unittest.TestCase", True), ("unittest.IsolatedAsyncioTestCase", False), ("TestCase", False)],
)
def test_a_plain_unittest_class_awaits_nothing(base, unreachable):
    source = f"from django.test import TestCase\nclass A({base}):\n    async def test_a(self): assert f()"
    assert testcases.tests_in("a.py", source)[0].assertions[0].unreachable is unreachable


@pytest.mark.parametrize(
    ("body", "returned"),
    [
        ("return f() == 1", True),
        ("assert f(); return False", False),
        ("return f()", False),
        ("if g(): return\n    f(a == 1, strict=False)", False),
        ("return f(strict=False)", False),
        ("if not f(): return False", True),
    ],
)
def test_a_verdict_that_is_returned(body, returned):
    assert returns_its_verdict(parsed("py", body)) is returned


@pytest.mark.parametrize(
    ("path", "marked", "bare"),
    [
        ("a.py", b"@pytest.mark.skip(\n reason='later'\n)\ndef test_a(): ...", b"\ndef test_a(): ..."),
        ("a.py", b"@pytest.mark.skipif(WINDOWS)\n", b"@pytest.mark.skipif(WINDOWS)\n"),
        (
            "a.ts",
            b"it.skip('a', f); xit('b', g); test.skip(isMac)",
            b"it('a', f); it('b', g); test.skip(isMac)",
        ),
        ("a.rs", b'#[test] #[ignore = "later"] fn a() {}', b"#[test]  fn a() {}"),
    ],
)
def test_unconditional_skip_marks_are_taken_off(path, marked, bare):
    assert unmarked(path, marked) == bare


@pytest.mark.parametrize(
    ("imported", "base"),
    [
        ("from twisted.trial import unittest", "unittest.TestCase"),
        ("from unittest import IsolatedAsyncioTestCase as TestCase", "TestCase"),
    ],
)
def test_another_class_under_that_name_may_await(imported, base):
    [test] = testcases.tests_in(
        "a.py", f"{imported}\nclass A({base}):\n    async def test_a(self): assert f()"
    )
    assert not test.assertions[0].unreachable
