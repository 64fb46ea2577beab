"""The former home of `pcc_task.settings`, kept for programs that import from here."""

from pcc_common.settings import moved_to

__getattr__ = moved_to("pcc_task.settings")
