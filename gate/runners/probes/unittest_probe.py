"""Reads the result object of each unittest run."""

import os
import sys
from functools import wraps

from _gate_python_runs import Run, case, is_the_projects, nested, started


def patch(module):
    start_test, add_subtest = module.TestResult.startTest, module.TestResult.addSubTest

    @wraps(start_test)
    def note_start(self, test):
        # Described now, so that the finished test can be freed.
        if started and started[-1].open and started[-1].data["runner"] == "unittest":
            vars(self).setdefault("_gate_cases", []).append(unittest_case(test, "passed"))
        return start_test(self, test)

    @wraps(add_subtest)
    def note_subtest(self, test, subtest, err):
        if err is None and "_gate_cases" in vars(self):
            vars(self).setdefault("_gate_with_passes", set()).add(unittest_case(test, "passed")["name"])
        return add_subtest(self, test, subtest, err)

    module.TestResult.startTest, module.TestResult.addSubTest = note_start, note_subtest
    module.TextTestRunner.run = watched(module.TextTestRunner.run)
    module.TestProgram.__init__ = watched(module.TestProgram.__init__)


def watched(method):
    @wraps(method)
    def run_with_probe(self, *args, **options):
        if nested():
            return method(self, *args, **options)
        run, result = Run("unittest"), None
        run.begin()
        try:
            result = method(self, *args, **options)
            return result
        finally:
            result = getattr(self, "result", result)
            stopped = getattr(result, "shouldStop", False) and result.wasSuccessful()
            run.end(finished=result is not None and not stopped, cases=unittest_cases(result))

    return run_with_probe


def unittest_cases(result):
    cases = {each["name"]: each for each in getattr(result, "_gate_cases", ())}
    kinds = (
        ("skipped", "skipped"),
        ("expectedFailures", "xfailed"),
        ("failures", "failed"),
        ("errors", "error"),
    )
    for attribute, status in kinds:
        for test, text in getattr(result, attribute, ()):
            each = unittest_case(getattr(test, "test_case", test), status, last_exception(str(text)))
            # A subtest answers for its test, unless it was only skipped and another passed.
            has_passes = hasattr(test, "test_case") and each["name"] in getattr(
                result, "_gate_with_passes", ()
            )
            if status != "skipped" or not has_passes:
                cases[each["name"]] = each
    return list(cases.values())


def unittest_case(test, status, message=""):
    title = getattr(test, "_testMethodName", "")
    method = getattr(type(test), title, None)
    for _ in range(20):
        method = getattr(method, "__wrapped__", method)
    code = getattr(method, "__code__", None)
    try:
        name = str(test.id())
    except Exception:
        name = title
    if name.startswith("unittest.loader.") or not title:
        return case(name, status, message=message)
    if code and is_the_projects(code.co_filename):
        return case(name, status, os.path.abspath(code.co_filename), code.co_firstlineno, message, title)
    file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    return case(name, status, file and os.path.abspath(file), None, message, title)


def last_exception(traceback):
    lines = traceback.split("Traceback (most recent call last):\n")[-1].splitlines()
    start = next((n for n, line in enumerate(lines) if line and not line.startswith(" ")), 0)
    return "\n".join(lines[start:]).strip()
