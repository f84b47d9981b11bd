"""The demo's repository, and the code that its agents write."""

import shlex
import sys

_WORKFLOW = f"""\
name: CI
on: pull_request
jobs:
  tests:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: |
          sleep 2  # A real suite takes a while, and the gates need something to wait for.
          {shlex.quote(sys.executable)} -S -m unittest
"""


def _tested(module: str, source: str, assertion: str) -> dict[str, str]:
    test = (
        f"import unittest\n\nfrom {module} import *\n\n\n"
        f"class Test(unittest.TestCase):\n    def test(self):\n        assert {assertion}\n"
    )
    return {f"{module}.py": source, f"test_{module}.py": test}


RULE = ".github/dibs/rules/money.md"
NEW_RULE = {RULE: "---\nblocking: true\n---\nPrices are whole cents. Never use a float.\n"}

START = {
    RULE: "Prices are in dollars.\n",
    "README.md": "# Shop\n",
    ".github/workflows/ci.yml": _WORKFLOW,
    **_tested("cart", "def total(prices):\n    return sum(prices)\n", "total([2, 3]) == 5"),
}

COUPONS = _tested(
    "coupons", "def redeem(price, off):\n    return max(price - off, 0)\n", "redeem(5, 9) == 0"
)
RIVAL_COUPONS = {"discounts.py": "CODES = {}\n"}
RETRY = _tested("payments", "def backoff(attempt):\n    return 2**attempt\n", "backoff(3) == 8")
RIVAL_RETRY = {"payments.py": "RETRIES = 3\n"}
RECEIPTS = _tested(
    "receipts",
    "from cart import total\n\n\ndef receipt(prices):\n    return f'Total: {total(prices)}'\n",
    "receipt([4]) == 'Total: 4'",
)
BANNER = {"banner.txt": "Coupons are here.\n"}
GUIDE = {"GUIDE.md": "# Shipping\n\nOrders leave within a day.\n"}

# It passes on its own. It breaks the receipts, which land after it was branched.
RENAME = _tested("cart", "def subtotal(prices):\n    return sum(prices)\n", "subtotal([2, 3]) == 5")

END = START | NEW_RULE | COUPONS | RETRY | RECEIPTS | BANNER | GUIDE

TAXES = {"cart.py": "def total(prices, tax=0):\n    return sum(prices) + tax\n"}
RIVAL_TAXES = {"cart.py": "def total(prices, rate=0):\n    return sum(prices) * (1 + rate)\n"}
REFUNDS = _tested("refunds", "def refund(paid):\n    return -paid\n", "refund(5) == -5")
STOCK = _tested("stock", "def is_low(count):\n    return count < 3\n", "is_low(2)")
WISHLIST = _tested("wishlist", "def wish(old, new):\n    return {*old, new}\n", "wish([], 1)")
