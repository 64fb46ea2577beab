"""The settings of pcc-sandbox."""

import math

from pcc_common.settings import Setting, choice, duration, text, texts


def _dollars(value: object) -> float:
    try:
        amount = float(str(value))
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise ValueError("must be an amount in US dollars, such as 0.1")
    return amount


PROVIDER = Setting[str | None](
    "defaultProvider",
    text,
    None,
    "The provider of new boxes.",
    needs_trust=True,
    variable="SANDBOX_PROVIDER",
)
LIFETIME = Setting(
    "sandbox.timeout", duration, 3600.0, "How long a new box lives.", needs_trust=True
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
)
RETENTION = Setting(
    "sandbox.retention",
    duration,
    7 * 86400.0,
    "How long an ended box's logs, and an expired one's files, are kept.",
    needs_trust=True,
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
    "e2b.hourlyRate", _dollars, 0.10, "What an hour of an E2B box costs, in USD.", needs_trust=True
)
