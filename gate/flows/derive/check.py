"""Choosing a project's check."""

from typing import NamedTuple

from gate.flows.derive import manifests
from gate.flows.derive.files import Files
from gate.model.setup import Step


class Derived(NamedTuple):
    check: list[Step]
    e2e: list[Step]
    notes: list[str]


def derive(files: Files) -> Derived:
    return Derived(list(manifests.check_steps(files)), list(manifests.e2e_steps(files)), [])
