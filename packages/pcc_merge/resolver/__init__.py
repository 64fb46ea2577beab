"""A three-way merge that reads syntax where git's line merge conflicts."""

from pcc_merge.resolver.resolve import Conflict, Result, merge, without_overlap

__all__ = ["Conflict", "Result", "merge", "without_overlap"]
