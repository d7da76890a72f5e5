"""Building HTML. Whatever is not `Markup` is text, and gets escaped."""

from collections.abc import Iterable
from functools import cache, lru_cache
from html import escape

from gate.terminal.text import printable


class Markup(str):
    __slots__ = ()


Child = str | Iterable["Child"] | None


def tag(name: str, /, *children: Child, **attributes: str | None) -> Markup:
    """`name` may carry classes, as in `span.chip.ok`. In an attribute's name, `_` stands for `-`."""
    element, opening = _spelt(name)
    for key, value in attributes.items():
        if value is not None:
            opening += f' {key.replace("_", "-")}="{escape(printable(value))}"'
    return Markup(f"<{opening}>{_html(children)}</{element}>")


def joined(child: Child) -> Markup:
    return Markup(_html(child))


def _html(child: Child) -> str:
    if isinstance(child, str):
        return child if isinstance(child, Markup) else _escaped(child)
    return "".join(map(_html, child)) if child else ""


@lru_cache(maxsize=4096)
def _escaped(text: str) -> str:
    return escape(printable(text))


@cache
def _spelt(name: str) -> tuple[str, str]:
    element, _, classes = name.partition(".")
    return element, f'{element} class="{escape(classes.replace(".", " "))}"' if classes else element


def moment(at: str) -> Markup:
    return tag("time", at[:16].replace("T", " "))
