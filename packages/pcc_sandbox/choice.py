"""Which providers may make a new box, in what order, and why."""

import os
from typing import NamedTuple

from pcc_common.config import REPO_FILE, Config, checked, in_environment
from pcc_common.errors import UsageError
from pcc_common.settings.shared import BOX_RATES
from pcc_common.system import clock
from pcc_sandbox import providers, settings
from pcc_sandbox.provider import Unavailable

AUTO, ANY_STANDARD = "auto", "any"
_LONG = 30 * 60
_FREE_FIRST = ("native", "docker", "nomad", "ssh", "e2b", "daytona", "cloudflare")
# A laptop may be shut half-way, and an idle Cloudflare container is put to sleep.
_LASTING, _THEN = ("e2b", "daytona"), ("nomad", "ssh", "native", "docker", "cloudflare")
_RATES = {
    "e2b": settings.E2B_RATE,
    "daytona": settings.DAYTONA_RATE,
    "cloudflare": settings.CLOUDFLARE_RATE,
}
_SOURCES = ("environment", "repository", "user", "default")


class Needs(NamedTuple):
    """What the user requires of the box's provider."""

    provider: str | None = None
    duration: float | None = None
    gpu: bool = False
    compliance: str | None = None
    edge: bool = False

    @property
    def demands(self) -> list[str]:
        standard = "" if self.compliance == ANY_STANDARD else f" {self.compliance}"
        asked = {"--gpu": self.gpu, f"--compliance{standard}": self.compliance, "--edge": self.edge}
        return [flag for flag, is_asked in asked.items() if is_asked]


class Choice(NamedTuple):
    names: list[str]
    why: str | None = None
    """What `auto` went by."""


def choose(config: Config, needs: Needs) -> Choice:
    """Rank the providers that meet NEEDS, or raise if none does.

    One that does may still be unusable, or not set up.
    """
    first = needs.provider or _configured(config)
    why = None
    if first == AUTO or (not first and (needs.demands or needs.duration)):
        is_long = (needs.duration or 0) > _LONG
        names = [*_by_rate(config, _LASTING), *_THEN] if is_long else _by_rate(config, _FREE_FIRST)
        why = _reason(needs, is_long)
    elif needs.provider:
        names = [needs.provider]
    else:
        names = [*([first] if first else _usual(config)), *config.get(settings.FALLBACK)]
    names = list(dict.fromkeys(map(providers.known, names)))
    objections = {name: _objection(config, needs, name) for name in names}
    if fit := [name for name in names if not objections[name]]:
        return Choice(fit, why)
    said = " ".join(f"{name} {objection}." for name, objection in objections.items())
    raise Unavailable(f"no provider qualifies. {said} Ask for less, or name another provider.")


def _by_rate(config: Config, names: tuple[str, ...]) -> list[str]:
    rates = {name: config.get(rate) for name, rate in _RATES.items()} | config.get(BOX_RATES)
    return sorted(names, key=lambda name: rates.get(name, 0))


def _configured(config: Config) -> str | None:
    """Return the provider that the settings name.

    Two keys can name it, and the one from the nearer source wins.
    """
    found = [config.lookup(settings.PROVIDER), config.lookup(settings.PRIMARY)]
    return min(found, key=lambda pair: _SOURCES.index(pair[1]))[0]


def _usual(config: Config) -> tuple[str, ...]:
    has_e2b = os.environ.get("E2B_API_KEY") and "e2b" not in banned(config)
    return ("e2b",) if has_e2b else settings.LOCAL_PROVIDERS


def banned(config: Config) -> list[str]:
    """Return the providers that must never be used.

    A repository or a variable can add to the user's own list, but not shorten it.
    """
    own = config.user_file.get(settings.NEVER.key) or []
    return config.get(settings.NEVER) + checked(settings.NEVER, own, config.user_file.path)


def _objection(config: Config, needs: Needs, name: str) -> str | None:
    if name in banned(config):
        return "is in providers.never"
    if name not in settings.LOCAL_PROVIDERS and not needs.provider and _is_kept_local(config):
        return f"would get a project whose {REPO_FILE} names a local provider"
    if needs.gpu and not (name == "daytona" or (name == "nomad" and _has_containers(config))):
        return "has no GPU"
    if needs.edge and name != "cloudflare":
        return "is not at the edge"
    if needs.compliance:
        if needs.compliance.startswith("-"):
            raise UsageError("--compliance takes a standard, such as hipaa. Write one after it.")
        met = list(map(_plain, config.get(settings.COMPLIANCE).get(name, [])))
        if not met or _plain(needs.compliance) not in (*met, ANY_STANDARD):
            return "is not listed for that in providers.compliance"
    return None


def _is_kept_local(config: Config) -> bool:
    """Whether an untrusted project file names a local provider, and no variable overrides that."""
    keys = (settings.PROVIDER, settings.PRIMARY)
    if not config.repo_file or config.is_trusted or any(map(in_environment, keys)):
        return False
    return any(config.repo_file.get(key.key) in settings.LOCAL_PROVIDERS for key in keys)


def _has_containers(config: Config) -> bool:
    return bool(config.get(settings.NOMAD_IMAGE))


def _plain(standard: str) -> str:
    return "".join(filter(str.isalnum, standard.lower()))


def _reason(needs: Needs, is_long: bool) -> str:
    order = "the machine most likely to stay up" if is_long else "the cheapest"
    work = f" for {clock.span(needs.duration)} of work" if needs.duration else ""
    demands = f" and meets {' and '.join(needs.demands)}" if needs.demands else ""
    return f"{order}{work} that is usable{demands}"
