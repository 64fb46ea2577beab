"""The settings of pcc-sandbox."""

import json
import re
import shlex
from collections.abc import Callable

from pcc_common.settings import (
    Setting,
    choice,
    dollars,
    duration,
    switch,
    text,
    texts,
    whole,
)
from pcc_common.settings.shared import PROVIDERS

LOCAL_PROVIDERS = ("native", "docker")


def _templates(value: object) -> dict[str, dict[str, object]]:
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except ValueError:
        value = None
    if not isinstance(value, dict) or not all(isinstance(item, dict) for item in value.values()):
        raise ValueError("must be an object that has an object for each template")
    return value


def _providers(value: object) -> list[str]:
    if not set(names := texts(value)) <= set(PROVIDERS):
        raise ValueError(f"must list only {', '.join(PROVIDERS)}")
    return names


def _standards(value: object) -> dict[str, list[str]]:
    try:
        table = json.loads(value) if isinstance(value, str) else value
        if isinstance(table, dict) and table.keys() <= set(PROVIDERS):
            return {name: texts(standards) for name, standards in table.items()}
    except ValueError:
        pass
    raise ValueError('must give standards by provider, as {"ssh": ["hipaa"]}')


def _address(*schemes: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        found = re.fullmatch(r"(\w+)://[!-~]+", address := text(value).strip())
        if not found or found[1] not in schemes or re.search("[@?#]", address):
            raise ValueError("must be an address such as https://example.com, with no login in it")
        return address

    return parse


def _command(value: object) -> str:
    try:
        shlex.split(text(value))
    except ValueError:
        raise ValueError("must be a command, such as /opt/pcc/bin/pcc-sandbox") from None
    return text(value)


def _theirs(_own: list[str], theirs: list[str]) -> list[str]:
    """Take the project's list as it is. `choice.banned` adds the user's own."""
    return theirs


def _both(own: list[str], theirs: list[str]) -> list[str]:
    return [name for name in theirs if name in own]


def _local_if_unset(own: str | None, theirs: str) -> str | None:
    """Take a provider that uploads nothing, unless the user chose one: that may be safer."""
    return own or (theirs if theirs in LOCAL_PROVIDERS else None)


def _optional(
    key: str, meaning: str, variable: str | None = None, parse: Callable[[object], str] = text
) -> Setting[str | None]:
    return Setting(key, parse, None, meaning, needs_trust=True, variable=variable)


PROVIDER = Setting[str | None](
    "defaultProvider",
    text,
    None,
    "The provider of new boxes.",
    needs_trust=True,
    variable="SANDBOX_PROVIDER",
    restrict=_local_if_unset,
)
PRIMARY = Setting[str | None](
    "providers.primary",
    text,
    None,
    "The same as defaultProvider.",
    needs_trust=True,
    restrict=_local_if_unset,
)
FALLBACK = Setting[list[str]](
    "providers.fallback",
    _providers,
    [],
    "The providers to try, in order, when the first cannot make a box.",
    needs_trust=True,
    restrict=_both,
)
NEVER = Setting[list[str]](
    "providers.never",
    _providers,
    [],
    "Providers that make no box.",
    needs_trust=True,
    restrict=_theirs,
)
COMPLIANCE = Setting(
    "providers.compliance",
    _standards,
    {"daytona": ["soc2", "hipaa"]},
    "The standards that each provider meets for you, for --compliance.",
    needs_trust=True,
)
LIFETIME = Setting(
    "sandbox.timeout", duration, 3600.0, "How long a new box lives.", needs_trust=True
)
QUEUE_TIMEOUT = Setting(
    "sandbox.queueTimeout",
    duration,
    3600.0,
    "How long a new box waits for room at a cloud that is full.",
)
ALLOW_HOSTS = Setting(
    "sandbox.allowHosts",
    texts,
    [
        "api.anthropic.com",
        "api.openai.com",
        "generativelanguage.googleapis.com",
        "github.com",
        "*.github.com",
        "*.githubusercontent.com",
    ],
    "The hosts that a box with an allow-list can reach.",
    needs_trust=True,
    restrict=_both,
)
RETENTION = Setting(
    "sandbox.retention",
    duration,
    7 * 86400.0,
    "How long an ended box's logs, and an expired one's files, are kept.",
    needs_trust=True,
)
REGISTRIES = Setting(
    "sandbox.registries",
    switch,
    True,
    "Whether boxes may reach, and are told of, the registries of your npm and pip.",
    needs_trust=True,
    restrict=min,
)
TEMPLATES = Setting[dict[str, dict[str, object]]](
    "sandbox.templates", _templates, {}, "Templates of boxes, by name.", needs_trust=True
)
NATIVE_ROOT = Setting[str | None](
    "native.root",
    text,
    None,
    "The folder that holds native boxes.",
    needs_trust=True,
    variable="NATIVE_SANDBOX_ROOT",
)
NATIVE_ISOLATION = Setting(
    "native.isolation",
    choice("auto", "srt", "bubblewrap"),
    "auto",
    "What isolates a native box; auto is srt when it is installed.",
    needs_trust=True,
)
DOCKER_IMAGE = Setting[str | None](
    "docker.image",
    text,
    None,
    "The image of Docker boxes, in place of the agent image that pcc builds.",
    needs_trust=True,
    variable="DOCKER_IMAGE",
)
E2B_TEMPLATE = Setting(
    "e2b.template",
    text,
    "base",
    "The template of E2B boxes.",
    needs_trust=True,
    variable="E2B_TEMPLATE",
)
E2B_RATE = Setting(
    "e2b.hourlyRate", dollars, 0.10, "What an hour of an E2B box costs, in USD.", needs_trust=True
)
DAYTONA_IMAGE = _optional("daytona.image", "The registered image of Daytona boxes.")
DAYTONA_RATE = Setting(
    "daytona.hourlyRate", dollars, 0.10, "What an hour of a Daytona box costs.", needs_trust=True
)
CLOUDFLARE_URL = _optional(
    "cloudflare.url",
    "The address of your Cloudflare sandbox bridge.",
    "CLOUDFLARE_SANDBOX_URL",
    _address("https", "http"),
)
CLOUDFLARE_RATE = Setting(
    "cloudflare.hourlyRate",
    dollars,
    0.10,
    "What an hour of a Cloudflare box costs.",
    needs_trust=True,
)
SSH_HOST = _optional("ssh.host", "The machine of ssh boxes, as you would give it to ssh.")
SSH_OPTIONS = Setting[list[str]](
    "ssh.options", texts, [], "More arguments for ssh.", needs_trust=True
)
SSH_COMMAND = Setting(
    "ssh.command", text, "pcc-sandbox", "How ssh.host starts pcc-sandbox.", needs_trust=True
)
NOMAD_ADDRESS = _optional(
    "nomad.address",
    "The address of a Nomad cluster.",
    "NOMAD_ADDR",
    _address("https", "http", "unix"),
)
NOMAD_NAMESPACE = _optional("nomad.namespace", "The namespace of Nomad boxes.", "NOMAD_NAMESPACE")
NOMAD_REGION = _optional("nomad.region", "The region of Nomad boxes.", "NOMAD_REGION")
NOMAD_IMAGE = _optional("nomad.image", "With an image, Nomad boxes are Docker containers.")
NOMAD_COMMAND = Setting(
    "nomad.command", _command, "pcc-sandbox", "How a node starts pcc-sandbox.", needs_trust=True
)
NOMAD_CPU = Setting(
    "nomad.cpu", whole(1, 10**6), 500, "The MHz that a Nomad box reserves.", needs_trust=True
)
NOMAD_MEMORY = Setting(
    "nomad.memory", whole(10, 10**7), 2048, "The MiB that a Nomad box reserves.", needs_trust=True
)
NOMAD_QUEUE_TIMEOUT = Setting(
    "nomad.queueTimeout",
    duration,
    12 * 3600.0,
    "How long a box may wait in Nomad's queue.",
    needs_trust=True,
)
NOMAD_LOST_AFTER = Setting(
    "nomad.lostAfter",
    duration,
    300.0,
    "How long a node may be down before its boxes are given up.",
    needs_trust=True,
)
