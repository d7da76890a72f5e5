"""The words that a criterion and a piece of code have in common."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ENDING = re.compile(r"(?<=\w{3})(ations?|ings?|ers?|ors?|ies|ied|ed|es|ly|e|s|y)$")
_EMPTY_WORDS = frozenset(
    """a an the and or not no of to in on at by for from with without as is are be been it its this that these
    those each every all any can may must should shall will when then than if else into their there they has
    have does do only also one two three first second third new use used uses work works feature criterion
    criteria behavior behaviour thing done implemented registered called wired return returns def function
    const let var self class import true false none null str int string number py js ts src app main index
    lib test tests""".split()
)
# Words for any feature's criteria, which code says in signs: "negative input is rejected" is `if n < 0: raise`.
_LOOSE_WORDS = """accept add allow amount answer apply applied argument bad blank call case change check code correct
    data edge empty error expect fail get give given good handle helper input integer invalid large less logic make
    method missing module more negative normal output pass positive produce proper raise reach reachable refuse reject
    required result right run same sensible small succeed success support take text throw user valid validate value
    what way well wrong zero"""
_SHORTEST_PREFIX = 4
_ONLY_ENGLISH = re.compile(
    r"\b(the|are|and|with|can|that|its|must|should|when|by|from|each|every|get|gets|be|not|it)\b", re.I
)
_FIGURES = {
    word: str(number)
    for number, word in enumerate("four five six seven eight nine ten eleven twelve".split(), 4)
} | {"twenty": "20", "thirty": "30", "fifty": "50", "sixty": "60", "hundred": "100", "thousand": "1000"}


def terms(text: str) -> set[str]:
    """Stems, with `snake_case` and `camelCase` taken apart."""
    words = (_FIGURES.get(word.lower(), word.lower()) for word in _WORD.findall(text))
    return {
        _ENDING.sub("", word)
        for word in words
        if word not in _EMPTY_WORDS and (len(word) > 2 or (word.isdigit() and int(word) > 1))
    }


def is_english(text: str) -> bool:
    """Code is named in English, whatever language its criteria are in."""
    return _ONLY_ENGLISH.search(text) is not None


def telling(wanted: set[str]) -> set[str]:
    """Those that name a subject, which code about it is likely to name too."""
    return wanted - terms(_LOOSE_WORDS)


def shared(wanted: set[str], found: set[str]) -> int:
    """How many of `wanted` are there. `auth` counts for `authenticate`."""
    return sum(term in found or any(_abbreviates(term, other) for other in found) for term in wanted)


def names(line: str, name: str) -> bool:
    return name in line and re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", line) is not None


def _abbreviates(one: str, other: str) -> bool:
    return min(len(one), len(other)) >= _SHORTEST_PREFIX and (one.startswith(other) or other.startswith(one))
