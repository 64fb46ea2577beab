"""The files that the commit under way would change."""

import os

from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout


def paths(checkout: Checkout) -> list[str]:
    # `git commit -a` and `git commit FILE` stage into an index of their own.
    index = os.environ.get("GIT_INDEX_FILE")
    env = {"GIT_INDEX_FILE": os.path.abspath(index)} if index else {}
    listing = ("diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z")
    found = git.fields(checkout.path, *listing, env=env)
    if checkout.operation == "merge":
        # What a merge only brings in is not this commit's doing.
        own = set(git.fields(checkout.path, *listing, "MERGE_HEAD", "--", env=env))
        found = [path for path in found if path in own]
    return found
