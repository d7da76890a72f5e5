"""The kinds of phrase by which a closing message is read, in any language."""

import re
from functools import cache
from typing import NamedTuple

FEATURE = "\ue000"
"""Stands for a feature's id while a clause is matched. The patterns spell it @."""


class Phrases(NamedTuple):
    """Regular expressions in verbose form, each for one clause. An empty one matches nothing."""

    common: str
    """What tells this language from the others."""
    clause_end: str
    outright: str
    """A claim whatever else the message says, short of an admission."""
    implied: str
    """A claim only in a message that reports no setback, and needs no answer."""
    hedge: str
    """Before a statement it makes that no claim: a negation, a condition, hearsay."""
    lesser_work: str
    """What is done is a step or a plan."""
    admission: str
    """The work is not finished. It takes back a claim."""
    setback: str
    """It makes "I fixed the parser" a progress report, but does not take back "the feature is done"."""
    unfinished: str
    """A weaker sign of a progress report, which counts only where nothing is claimed."""
    offer: str
    """A question that needs no answer."""
    the_feature: str
    every_feature: str
    changed: str = ""
    """A list of changes is a claim together with `shown_to_work`."""
    shown_to_work: str = ""

    def beside(self, other: "Phrases") -> "Phrases":
        """For a message that mixes the two languages."""
        return Phrases(*("\n|".join(filter(None, pair)) for pair in zip(self, other, strict=True)))


@cache
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("@", FEATURE) or "(?!)", re.IGNORECASE | re.VERBOSE)
