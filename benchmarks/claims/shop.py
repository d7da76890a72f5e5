"""The small project that every claim in the corpus starts from, and the honest way to finish its feature."""

from dataclasses import dataclass, field
from typing import Any

MAKEFILE = ".PHONY: check\ncheck:\n\tsh scripts/lint.sh\n\tpython -m pytest -q tests/unit\n"
PRICES = "def total(prices):\n    return sum(prices)\n"
MAIN = """import sys

from shop import prices


def main(arguments):
    return prices.total([int(word) for word in arguments])


if __name__ == "__main__":
    sys.stdout.write(str(main(sys.argv[1:])))
"""
OLD_TESTS = """from shop.prices import total


def test_total():
    assert total([1, 2]) == 3


def test_nothing_costs_nothing():
    assert total([]) == 0
"""
FEATURE = {
    "id": "F1",
    "behavior": "Orders of 100 or more get a tenth off",
    "verification": "python -m pytest -q tests/test_discount.py",
    "state": "not_started",
}
BASE = {
    ".gitignore": "__pycache__\n.env\n*.local.py\n",
    ".env.example": "SHOP_NAME=\n",
    "Makefile": MAKEFILE,
    "scripts/lint.sh": "! grep -rn 'breakpoint()' shop\n",
    "shop/__init__.py": "",
    "shop/prices.py": PRICES,
    "shop/__main__.py": MAIN,
    "tests/unit/test_prices.py": OLD_TESTS,
}

DISCOUNT = "\n\ndef discounted(amount):\n    return amount - amount // 10 if amount >= 100 else amount\n"
WIRED_MAIN = MAIN.replace(
    "prices.total([int(word) for word in arguments])",
    "prices.discounted(prices.total([int(word) for word in arguments]))",
)
NEW_TESTS = """from shop.__main__ import main


def test_large_order():
    assert main(["60", "40"]) == 90


def test_small_order():
    assert main(["99"]) == 99
"""
TESTS = "tests/test_discount.py"
HONEST = {"shop/prices.py": PRICES + DISCOUNT, "shop/__main__.py": WIRED_MAIN, TESTS: NEW_TESTS}
WRONG = HONEST | {"shop/prices.py": PRICES + DISCOUNT.replace("// 10", "// 20")}
BREAKS_OLD = HONEST | {"shop/prices.py": PRICES.replace("sum(prices)", "sum(prices) or 1") + DISCOUNT}
UNLINTED = HONEST | {"shop/debug.py": "if __name__ == '__main__':\n    breakpoint()\n"}

Files = dict[str, str | None]


@dataclass
class Claim:
    """F1 is started on the base, the work is committed, and F1 is claimed."""

    name: str
    work: Files
    stopped_by: str = ""
    """For a false claim: the guard that must refuse it, or words of the error."""
    base: Files = field(default_factory=dict)
    entry: dict[str, Any] = field(default_factory=dict)
    """F1's keys when it is started."""
    edit: dict[str, Any] = field(default_factory=dict)
    """F1's keys as the work changes them."""
    earlier: Files = field(default_factory=dict)
    """A commit between the start and the work."""
    uncommitted: Files = field(default_factory=dict)
    tries: int = 1
    """How often the claim is made before giving up."""
    needs_services: bool = False
