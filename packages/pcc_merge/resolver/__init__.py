"""A three-way merge that reads syntax where git's line merge conflicts."""

from pcc_merge.resolver.resolve import Conflict, Result, merge

__all__ = ["Conflict", "Result", "merge"]
