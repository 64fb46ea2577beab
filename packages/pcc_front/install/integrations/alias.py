"""The lines in a shell's profile that bring the aliases, `pcd` and the completions."""

import os
import re
import sys
from contextlib import suppress

from pcc_common import places
from pcc_common.errors import UsageError
from pcc_common.system import children, files, log
from pcc_front.install.integrations import GLOBAL, MARK, lines, state_of

SHELLS = ("bash", "zsh", "fish")
_ASK_ZSH = r'printf "\0%s\0" "${ZDOTDIR:-$HOME}"'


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
        login = _login_profile()
        if self.path.endswith("/.bashrc") and os.path.exists(login) and not _reads_bashrc(login):
            log.say(
                f"a login shell, as in tmux or ssh, reads {login} and not {self.path}. "
                "For the alias there too, add the line `. ~/.bashrc` to it."
            )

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
        word = _in_profile(self.shell, places.user_data("shell", f"pcc.{self.shell}"))
        alias = f"_pcc_alias {self.agent} 'pcc-session run -- {self.agent}'"
        mark = f"{MARK} {self.agent}"
        if self.shell == "fish":
            return os.fsencode(f"if test -f {word}; source {word}; {alias}; end {mark}")
        return os.fsencode(f"[ ! -f {word} ] || {{ . {word}; {alias}; }} {mark}")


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
        return os.path.abspath(os.path.join(_zsh_folder(), ".zshrc"))
    if shell == "fish":
        return os.path.join(os.path.dirname(places.user_config()), "fish", "config.fish")
    # A Mac's terminals start login shells.
    if sys.platform == "darwin" and not _reads_bashrc(login := _login_profile()):
        return login
    return os.path.join(home, ".bashrc")


def _login_profile() -> str:
    """Return the one file of the user's that bash reads as a login shell."""
    logins = [
        os.path.expanduser(f"~/.{name}") for name in ("bash_profile", "bash_login", "profile")
    ]
    return next(filter(os.path.exists, logins), logins[0])


def _reads_bashrc(profile: str) -> bool:
    return bool(re.search(rb"^[^#\n]*\.bashrc", files.read(profile) or b"", re.MULTILINE))


def _zsh_folder() -> str:
    """Ask zsh where .zshrc is. A .zshenv may set ZDOTDIR without exporting it."""
    program = os.environ["SHELL"] if users_shell() == "zsh" else "zsh"
    with suppress(OSError, children.TimedOut):
        said = children.run([program, "-c", _ASK_ZSH], timeout=10, place="session").stdout
        if said.count(b"\0") >= 2:  # Around it is whatever .zshenv printed.
            return os.fsdecode(said.split(b"\0")[-2])
    return os.environ.get("ZDOTDIR") or os.path.expanduser("~")
