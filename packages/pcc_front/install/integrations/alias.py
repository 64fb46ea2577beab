"""The lines in a shell's profile that bring the aliases, `pcd` and the completions."""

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
        return os.fsencode(f"{sourcing(self.shell, f'pcc.{self.shell}')} {MARK}")


class AgentAlias:
    """The alias of a further agent. It needs `Alias`, which puts pcc's commands on PATH."""

    name = "alias"
    scope = GLOBAL

    def __init__(self, shell: str | None, agent: str) -> None:
        base = Alias(shell)
        self.shell, self.path, self.agent = base.shell, base.path, agent
        self._ours = re.compile(rf"^.* {MARK} {agent}\r?(?:\n|\Z)".encode(), re.MULTILINE)

    def state(self) -> str:
        return state_of(lines.find(self.path, self._ours), [self._line()])

    def install(self) -> None:
        lines.add(self.path, self._line(), self._ours)

    def uninstall(self) -> None:
        lines.drop(self.path, self._ours)

    def _line(self) -> bytes:
        # If pcc has been removed, the agent must go on working.
        word = _in_profile(self.shell, places.user_data("bin", "pcc-session"))
        launch, mark = f"'pcc-session run -- {self.agent}'", f"{MARK} {self.agent}"
        if self.shell == "fish":
            return os.fsencode(f"if test -x {word}; alias {self.agent} {launch}; end {mark}")
        return os.fsencode(f"[ ! -x {word} ] || alias {self.agent}={launch} {mark}")


def sourcing(shell: str, name: str) -> str:
    """Return the command by which a profile reads the file NAME of shell/, if it is there."""
    word = _in_profile(shell, places.user_data("shell", name))
    if shell == "fish":
        return f"if test -f {word}; source {word}; end"
    return f"[ ! -f {word} ] || . {word}"


def _in_profile(shell: str, path: str) -> str:
    """Return PATH in quotes, from $HOME where it can be, for a profile that machines share."""
    home = os.path.expanduser("~")
    start, path = ("$HOME", path[len(home) :]) if path.startswith(home + "/") else ("", path)
    special = r'(["$\\])' if shell == "fish" else r'(["$\\`])'
    return '"' + start + re.sub(special, r"\\\1", path) + '"'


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
