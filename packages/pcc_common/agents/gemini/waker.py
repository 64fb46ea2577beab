"""Gemini CLI takes a prompt only from its terminal."""

from collections.abc import Mapping

from pcc_common.agents.waker import Channel
from pcc_common.errors import PccError


def channel(pid: int, conversation: str | None, environment: Mapping[str, str]) -> Channel | None:
    return None


def holds_prompts(pid: int, permission_mode: str | None) -> bool:
    return False


def prompt(channel: Channel, text: str) -> None:
    raise PccError("Gemini CLI takes a prompt only from its terminal.")
