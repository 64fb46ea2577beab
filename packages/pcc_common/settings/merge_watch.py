"""The former home of `pcc_merge_watch.settings`, kept for programs that import from here."""

from pcc_common.settings import moved_to

__getattr__ = moved_to("pcc_merge_watch.settings")
