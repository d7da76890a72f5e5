"""Building HTML. Whatever is not `Markup` is text, and gets escaped."""

from collections.abc import Iterable
from html import escape

from gate.render.text import printable


class Markup(str):
    __slots__ = ()


Child = str | Iterable["Child"] | None


def tag(name: str, /, *children: Child, **attributes: str | None) -> Markup:
    """`name` may carry classes, as in `span.chip.ok`. In an attribute's name, `_` stands for `-`."""
    element, _, classes = name.partition(".")
    opening = f'{element} class="{escape(classes.replace(".", " "))}"' if classes else element
    for key, value in attributes.items():
        if value is not None:
            opening += f' {key.replace("_", "-")}="{escape(printable(value))}"'
    return Markup(f"<{opening}>{joined(children)}</{element}>")


def joined(child: Child) -> Markup:
    if isinstance(child, str):
        return child if isinstance(child, Markup) else Markup(escape(printable(child)))
    return Markup("".join([joined(part) for part in child or ()]))


def moment(at: str) -> Markup:
    return tag("time", at[:16].replace("T", " "))
