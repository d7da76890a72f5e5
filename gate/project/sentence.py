"""The signs by which words that a shell would accept are a sentence after all."""

import re
from itertools import pairwise

from gate.project import lexicon

OPERATORS = re.compile(r"(?<!\S)--?[A-Za-z]|&&|[|$]")
PATHS = re.compile(r"[<>=/]|\w[.:]\w")
# `-> 200`, `(all green)`, `<repo>`, `and verify that`.
COMMENTARY = re.compile(
    r"\s(?:[-=]>|[\u2013\u2014\u2192])\s|[\w/.] \([^\W_]|<[A-Za-z][^<>]*[^\s<>\d]>"
    r"|\s(?:should|must|(?:and|then|to) (?:verify|confirm|ensure|expect|observe|see|check))\s"
)

_PUNCTUATED = re.compile(r"[^\W_][.!]$|\)\.$|[A-Za-z][,:.] [A-Za-z]|[A-Za-z] \+ [A-Za-z]")
# `coverage > 80%`, which a shell would take for a redirection.
_THRESHOLD = re.compile(r"(?!echo|test)[\w. ]+ (?:==|[<>]=?) \d[\d.]*(?:%|m?s)?")
# `... returns nothing`.
_VERDICT = re.compile(r"[/.\w] (?:returns|shows|finds|succeeds|exits|should) \w+(?: \w+)*$")
_OTHER_SCRIPT = re.compile(r"[^\x00-\u024f]")


def is_sentence(bare: str, segments: list[list[str]], *, command_expected: bool) -> bool:
    """`bare` has its quoted parts masked, so a quote that is left is an apostrophe."""
    if "'" in bare or _THRESHOLD.fullmatch(bare):
        return True
    return any(_reads_as_sentence(words, command_expected) for words in segments)


def _reads_as_sentence(words: list[str], command_expected: bool) -> bool:
    program, segment = words[0], " ".join(words)
    shell_like = bool(OPERATORS.search(segment) or PATHS.search(segment))
    if program in lexicon.TAKES_TEXT and command_expected and (shell_like or program != "test"):
        return program in ("grep", "rg", "test") and bool(_VERDICT.search(segment))
    if COMMENTARY.search(segment) or _PUNCTUATED.search(segment):
        return True
    if words[-1] in lexicon.NEEDS_AN_OBJECT and command_expected:
        words = words[:-1]
    is_known = shell_like or lexicon.is_tool(program) or program in ("make", "just")
    return _has_words_of_a_sentence(words, command_expected, links_allowed=1 if is_known else 0)


def _has_words_of_a_sentence(words: list[str], command_expected: bool, links_allowed: int) -> bool:
    free = [
        (before, word)
        for before, word in pairwise(["", *words])
        if before not in lexicon.TAKES_A_NAME or word in ("sure", "the")
    ]
    loose = [word for before, word in free if not before.startswith("--") and not PATHS.search(word)]
    if any(word.lower() in lexicon.SENTENCE_WORDS for _, word in free) or _OTHER_SCRIPT.search(
        "".join(loose)
    ):
        return True
    links = sum(word in lexicon.LINKING_WORDS for word in loose if len(word) > 1 or len(words) > 4)
    if not command_expected:
        # In a language that the lexicon lacks, a long run of plain words still shows.
        return links > 0 or sum(word.isalpha() for word in loose[1:]) > 4
    return links > links_allowed
