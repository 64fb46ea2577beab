"""The former home of `pcc_review.settings`, kept for programs that import from here."""

from pcc_common.settings import moved_to

__getattr__ = moved_to("pcc_review.settings")
