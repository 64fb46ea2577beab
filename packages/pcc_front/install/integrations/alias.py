"""The line in a shell's profile that brings the alias, `pcd` and the completions."""

import os
import re
import sys

from pcc_common import places
from pcc_common.errors import UsageError
from pcc_common.system import files, log
from pcc_front.install.integrations import GLOBAL, MARK, lines, state_of

SHELLS = ("bash", "zsh", "fish")
_OTHER_ALIAS = re.compile(rb"^\s*(alias claude[= ](?!.?claude-parallel)|claude ?\(\))", re.M)


def users_shell() -> str | None:
    name = os.path.basename(os.environ.get("SHELL", ""))
    return next((shell for shell in SHELLS if name.startswith(shell)), None)


class Alias:
    name = "alias"
    scope = GLOBAL

    def __init__(self, shell: str | None) -> None:
        if shell is None:
            raise UsageError("$SHELL is not bash, zsh or fish. Name one of them with --shell.")
        self.shell = shell
        self.path = _profile(shell)

    def state(self) -> str:
        return state_of(lines.find(self.path), [self._line()])

    def install(self) -> None:
        lines.add(self.path, self._line())
        if _OTHER_ALIAS.search(files.read(self.path) or b""):
            log.say(f"{self.path} has a `claude` of its own. The alias takes its place.")

    def uninstall(self) -> None:
        lines.drop(self.path)

    def _line(self) -> bytes:
        path, home = places.user_data("shell", f"pcc.{self.shell}"), os.path.expanduser("~")
        # By $HOME where it can be, for a profile that is shared between machines.
        start, path = ("$HOME", path[len(home) :]) if path.startswith(home + "/") else ("", path)
        special = r'(["$\\])' if self.shell == "fish" else r'(["$\\`])'
        word = '"' + start + re.sub(special, r"\\\1", path) + '"'
        if self.shell == "fish":
            return os.fsencode(f"if test -f {word}; source {word}; end {MARK}")
        return os.fsencode(f"[ ! -f {word} ] || . {word} {MARK}")


def _profile(shell: str) -> str:
    home = os.path.expanduser("~")
    if shell == "zsh":
        return os.path.abspath(os.path.join(os.environ.get("ZDOTDIR") or home, ".zshrc"))
    if shell == "fish":
        return os.path.join(os.path.dirname(places.user_config()), "fish", "config.fish")
    if sys.platform == "darwin":
        # Its terminals start login shells, which read the first of these and not .bashrc.
        logins = [f"{home}/{name}" for name in (".bash_profile", ".bash_login", ".profile")]
        login = next(filter(os.path.exists, logins), logins[0])
        if b".bashrc" not in (files.read(login) or b""):
            return login
    return os.path.join(home, ".bashrc")
