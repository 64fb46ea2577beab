"""One file a provider, each with a `PROVIDER`."""

import importlib

from pcc_common.config import Config
from pcc_common.errors import UsageError, explain
from pcc_common.settings import shared
from pcc_sandbox.provider import Capabilities, Provider, Unavailable

NAMES = shared.PROVIDERS


def known(name: str) -> str:
    if name not in NAMES:
        raise UsageError(f"there is no provider {name!r}. There are: {', '.join(NAMES)} and auto.")
    return name


def load(name: str) -> Provider:
    provider: Provider = importlib.import_module(f"{__name__}.{known(name)}").PROVIDER
    return provider


def survey(config: Config, skipped: list[str]) -> dict[str, Capabilities | Unavailable]:
    """Ask each provider what it can offer, or why it cannot."""
    found: dict[str, Capabilities | Unavailable] = {}
    for name in NAMES:
        try:
            if name in skipped:
                raise Unavailable("it is in providers.never. Take it out to use it.")
            found[name] = load(name).offer(config, network=True)
        except Unavailable as reason:
            found[name] = reason
        except Exception as error:
            found[name] = Unavailable(str(explain(error)))
    return found
