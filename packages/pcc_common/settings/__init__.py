"""How a setting is declared and parsed. Each tool declares its own in its `settings.py`."""

import json
import re
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pcc_common.errors import UsageError
from pcc_common.system import clock

T_co = TypeVar("T_co", covariant=True)


class Setting(Generic[T_co]):
    """PARSE takes a JSON value or a command line's string, or raises ValueError("must be …")."""

    def __init__(
        self,
        key: str,
        parse: Callable[[object], T_co],
        default: T_co,
        meaning: str,
        *,
        needs_trust: bool = False,
        variable: str | None = None,
        restrict: Callable[[Any, Any], Any] | None = None,
    ) -> None:
        self.key = key
        self.parse = parse
        self.default = default
        self.meaning = meaning
        self.needs_trust = needs_trust
        """It can run a command, reach outside the repository or send data somewhere."""
        self._variable = variable
        self.restrict = restrict
        """Given the user's value and an untrusted file's, returns the stricter of the two."""

    @property
    def variable(self) -> str:
        """`worktree.copyFiles` is PCC_WORKTREE_COPY_FILES, unless it was given another."""
        return self._variable or "PCC_" + re.sub(r"\.|(?=[A-Z])", "_", self.key).upper()


_OWNERS = ("claim", "mcp", "merge", "merge_watch", "review", "sandbox", "session", "task")
_SHARED = f"{__name__}.shared"


def known() -> dict[str, Setting[Any]]:
    """Return every tool's settings by key, so that `pcc config` can check a whole file."""
    from importlib import import_module

    modules = map(import_module, (_SHARED, *(f"pcc_{tool}.settings" for tool in _OWNERS)))
    found = (value for module in modules for value in vars(module).values())
    return {
        s.key: s for s in sorted((s for s in found if isinstance(s, Setting)), key=lambda s: s.key)
    }


def moved_to(module: str) -> Callable[[str], Any]:
    """Make the `__getattr__` of a module whose names are now in MODULE, or are shared."""

    def find(name: str) -> Any:
        from importlib import import_module

        if name.startswith("__"):
            raise AttributeError(name)
        own = import_module(module)
        return getattr(own if hasattr(own, name) else import_module(_SHARED), name)

    return find


def text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("must be some text")
    return value


def switch(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("must be true or false")
    return word in ("true", "yes", "on", "1")


def whole(least: int, most: int) -> Callable[[object], int]:
    def parse(value: object) -> int:
        digits = str(value).strip()
        if not re.fullmatch("[0-9]{1,18}", digits) or not least <= int(digits) <= most:
            raise ValueError(f"must be a whole number from {least} to {most}")
        return int(digits)

    return parse


def duration(value: object) -> float:
    try:
        return clock.parse_duration(str(value))
    except UsageError:
        raise ValueError("must be a duration such as 90, 30m, 2h or 7d") from None


def choice(*options: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        if not isinstance(value, str) or value not in options:
            raise ValueError(f"must be one of {', '.join(options)}")
        return value

    return parse


def texts(value: object) -> list[str]:
    """A list, or a string that is comma-separated or spells a JSON list."""
    if isinstance(value, str):
        try:
            value = json.loads(value) if re.match(r'\s*\[\s*["\]]', value) else value.split(",")
        except ValueError:
            value = None
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError("must be a list of strings, or one string with commas")
    return [item.strip() for item in value if item.strip()]


def dollars(value: object) -> float:
    amount = str(value).strip().removeprefix("$")
    if not re.fullmatch(r"([0-9]{1,9}(\.[0-9]*)?|\.[0-9]+)(e-[0-9]+)?", amount):
        raise ValueError("must be an amount of dollars, such as 5 or 0.50")
    return float(amount)


def prices(*names: str) -> Callable[[object], dict[str, float]]:
    def parse(value: object) -> dict[str, float]:
        try:
            table = json.loads(value) if isinstance(value, str) else value
            if isinstance(table, dict) and (not names or table.keys() == set(names)):
                return {name: dollars(price) for name, price in table.items()}
        except ValueError:
            pass
        raise ValueError(
            f"must be an object with a price for each of {', '.join(names) or 'its keys'}"
        )

    return parse


def interval(value: object) -> float:
    if not 0 < (seconds := duration(value)) <= 86400:
        raise ValueError("must be more than 0 and at most a day")
    return seconds
