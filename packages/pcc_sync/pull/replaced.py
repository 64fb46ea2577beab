"""Local files that a pull replaced or deleted: $PCC_HOME/sync/replaced/<time>/<absolute path>.

A pull replaces only what the far side once had too. But a far folder can be made anew at the same
place, and then the local file was the last copy.
"""

import os
import time
from functools import cached_property

from pcc_common import places
from pcc_common.system import files

RETENTION = 7 * 86400


class Replaced:
    def keep(self, path: str) -> None:
        import shutil

        copy = self._folder + path
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        try:
            os.link(path, copy, follow_symlinks=False)
        except OSError:
            shutil.copy2(path, copy, follow_symlinks=False)

    @cached_property
    def _folder(self) -> str:
        files.expire(places.folder("sync", "replaced"), RETENTION)
        return places.folder("sync", "replaced", str(time.time_ns()))
