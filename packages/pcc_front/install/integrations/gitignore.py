"""`.claude/` in the repository's .gitignore."""

import os
import re

from pcc_common.system import log
from pcc_common.vcs import git
from pcc_front.install.integrations import ABSENT, INSTALLED, LOCAL, MARK, lines

_ENTRY = f"{MARK}\n.claude/".encode()
_OURS = re.compile(rf"^{MARK}\r?\n\.claude/\r?(?:\n|\Z)".encode(), re.MULTILINE)


class Gitignore:
    name = "gitignore"
    scope = LOCAL

    def __init__(self, checkout: str) -> None:
        self.checkout = checkout
        self.path = os.path.join(checkout, ".gitignore")

    def state(self) -> str:
        return INSTALLED if lines.find(self.path, _OURS) else ABSENT

    def is_needed(self) -> bool:
        return git.ask(self.checkout, "check-ignore", "--no-index", ".claude/settings.json") is None

    def install(self) -> None:
        if self.is_needed():
            lines.add(self.path, _ENTRY, _OURS)
        else:
            log.say(".claude/ is ignored already.")

    def uninstall(self) -> None:
        lines.drop(self.path, _OURS)
