"""Tests that need a program skip where it is absent, except in CI, where that is a failure."""

import os
import shutil

import pytest


def need(present, what):
    if present:
        return
    if os.environ.get("GATE_TESTS_NEED_EVERYTHING"):
        pytest.fail(f"{what} is missing, and no test may be skipped here")
    pytest.skip(f"needs {what}")


def need_program(name):
    path = shutil.which(name)
    need(path, name)
    return path
