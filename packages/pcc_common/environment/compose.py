"""A Docker Compose project for each workspace.

Compose names a project after the folder of its file, or by the file's `name`. So two checkouts
with `docker/compose.yaml` would replace each other's containers and share their volumes.
"""

import os
import re
import zlib
from collections.abc import Mapping

from pcc_common.vcs import repos

VARIABLE = "COMPOSE_PROJECT_NAME"


def variables(repo_key: str, path: str) -> Mapping[str, str]:
    """Return the variable for the workspace at PATH. A user who has set it to nothing wants none.

    The name comes from the folder, which stays the same when a workspace is renamed.
    """
    if os.environ.get(VARIABLE) == "":
        return {}
    both = f"{os.path.basename(repos.known_as(repo_key).root)} {os.path.basename(path)}"
    words = re.findall("[a-z0-9]+", both.lower())
    return {VARIABLE: "-".join([*words, f"{zlib.crc32(os.fsencode(path)):08x}"[:6]])}
