"""What is done to a function in a copy, and what the copy reports back."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from ast_grep_py import SgNode

from gate.guards.evidence.functions import Function
from gate.syntax.tree import start_of

RUNTIME = Path(__file__).parent / "runtime"
PREFIX = "gate-evidence"
"""Starts each line that a copy reports, since a container can report only through its log."""

Mode = Literal["watch", "back", "skew", "skip", "idle", "trip"]
"""It runs as it is; as it was; with another result; not at all; not at all, with a likely result; or it raises."""


class Mark(NamedTuple):
    number: int
    function: Function
    mode: Mode = "watch"
    old: Function | None = None
    """What `back` puts back."""
    stand_in: str = ""
    """What `idle` returns, as the trace wrote it down."""


class Handler(NamedTuple):
    """A catch-all handler that does not pass its error on."""

    number: int
    function: Function
    node: SgNode


class Insertion(NamedTuple):
    """Marks only ever add text, so a test that reads the source sees no difference."""

    at: int
    order: int
    text: str


def before(node: SgNode, text: str) -> Insertion:
    """Where several meet at one place, the outer node's opens first."""
    return Insertion(start_of(node), start_of(node) - node.range().end.index, text)


def after(node: SgNode, text: str) -> Insertion:
    end = node.range().end.index
    return Insertion(end, -(2**40) + end - start_of(node), text)


def at_top(index: int, text: str) -> Insertion:
    return Insertion(index, -(2**41), text)


def inserted(text: str, insertions: Iterable[Insertion]) -> str:
    pieces, done = [], 0
    for each in sorted(insertions, key=lambda each: (each.at, each.order)):
        pieces += [text[done : each.at], each.text]
        done = each.at
    return "".join([*pieces, text[done:]])


Event = Literal["ran", "value", "opaque", "literal", "broke", "stale", "caught"]


@dataclass(frozen=True)
class Events:
    """What the marks of one run reported. The runtimes say what each event means."""

    _texts: dict[tuple[int, str], list[str]]

    @classmethod
    def read(cls, output: str) -> "Events":
        texts = defaultdict(list)
        for line in output.split("\n"):
            number, _, rest = line.partition(f"{PREFIX}\t")[2].partition("\t")
            event, _, text = rest.partition("\t")
            if number.isdecimal():
                texts[int(number), event].append(text.rstrip("\r"))
        return cls(dict(texts))

    def of(self, number: int, event: Event) -> list[str]:
        return self._texts.get((number, event), [])
