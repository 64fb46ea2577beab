"""The former home of `channels.base64_channel`, kept for providers that import from here."""

from pcc_sandbox.channels.base64_channel import Armour

__all__ = ["Armour"]
