"""Health checks. Docker's first comes a whole interval after the start: by default, half a minute."""

import math
import re
from collections.abc import Mapping
from typing import Any

_INTERVAL = 2
_UNITS = {"h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}


def patience(check: Mapping[str, Any] | None) -> float:
    """The seconds that the file allows a service for becoming healthy."""
    if not check:
        return 0
    return _seconds(check.get("start_period", "0s")) + _interval(check) * int(check.get("retries", 3))


def quickened(check: Mapping[str, Any]) -> dict[str, Any]:
    """Asks sooner, and is as patient."""
    if _interval(check) <= _INTERVAL or check.get("disable"):
        return dict(check)
    kept = {key: value for key, value in check.items() if key not in ("start_period", "start_interval")}
    return kept | {"interval": f"{_INTERVAL}s", "retries": math.ceil(patience(check) / _INTERVAL)}


def dormant(check: Mapping[str, Any] | None) -> dict[str, Any]:
    """For an app, whose checks would pass for a verification's traffic. An image's own test is kept."""
    kept = {key: value for key, value in (check or {}).items() if key in ("test", "disable")}
    return kept | {"interval": "1000h", "start_period": "1ms"}


def _interval(check: Mapping[str, Any]) -> float:
    return _seconds(check.get("interval", "30s"))


def _seconds(duration: str) -> float:
    return sum(float(n) * _UNITS[unit] for n, unit in re.findall(r"([\d.]+)([muµn]?s|[hm])", duration))
