"""The former home of `pcc_sandbox.settings`, kept for programs that import from here."""

from pcc_common.settings import moved_to

__getattr__ = moved_to("pcc_sandbox.settings")
