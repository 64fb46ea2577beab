"""One file a provider, each with a `PROVIDER`; and which of them makes a new box."""

import importlib
import os

from pcc_common.config import Config
from pcc_common.errors import UsageError
from pcc_common.settings import sandbox as settings
from pcc_sandbox.provider import Offer, Provider, Unavailable

LOCAL = ("native", "docker")
NAMES = (*LOCAL, "e2b")


def load(name: str) -> Provider:
    if name not in NAMES:
        raise UsageError(f"there is no provider {name!r}. There are: {', '.join(NAMES)}.")
    provider: Provider = importlib.import_module(f"{__name__}.{name}").PROVIDER
    return provider


def candidates(config: Config, asked: str | None) -> tuple[str, ...]:
    """The providers to try, in order. One that the user named has no stand-in."""
    if name := asked or config.get(settings.PROVIDER):
        load(name)
        return (name,)
    return ("e2b",) if os.environ.get("E2B_API_KEY") else LOCAL


def survey(config: Config) -> dict[str, Offer | Unavailable]:
    """Each provider's offer, or why it has none."""
    found: dict[str, Offer | Unavailable] = {}
    for name in NAMES:
        try:
            found[name] = load(name).offer(config, network=True)
        except Unavailable as reason:
            found[name] = reason
    return found
