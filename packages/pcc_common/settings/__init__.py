"""What can be configured: one module a tool, so that `parallel-cc config` can check every key."""

import json
import re
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pcc_common import clock
from pcc_common.errors import UsageError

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
    ) -> None:
        self.key = key
        self.parse = parse
        self.default = default
        self.meaning = meaning
        self.needs_trust = needs_trust
        """It can run a command, reach outside the repository or send data somewhere."""
        self._variable = variable

    @property
    def variable(self) -> str:
        """`worktree.copyFiles` is PCC_WORKTREE_COPY_FILES, unless it was given another."""
        return self._variable or "PCC_" + re.sub(r"\.|(?=[A-Z])", "_", self.key).upper()


def known() -> dict[str, Setting[Any]]:
    import importlib
    import pkgutil

    modules = (
        importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)
    )
    found = (value for module in modules for value in vars(module).values())
    return {
        s.key: s for s in sorted((s for s in found if isinstance(s, Setting)), key=lambda s: s.key)
    }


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
