"""A three-way merge that reads syntax where git's line merge conflicts."""

from pcc_merge.resolver.resolve import MAX_BYTES, Conflict, Result, merge

__all__ = ["MAX_BYTES", "Conflict", "Result", "merge"]
