"""The segment that says who needs you: in a shell's prompt, in tmux and in Claude Code."""

import os
import re

from pcc_common import agents, places
from pcc_common.errors import UsageError
from pcc_front.install import shipped_copy
from pcc_front.install.integrations import GLOBAL, MARK, json_entries, lines, state_of
from pcc_front.install.integrations.alias import Alias, sourcing
from pcc_front.settings_files.json_file import JsonFile

NAMES = ("prompt", "tmux", "statusline")


class _Line:
    """One line in a user's file, which ends with the mark and the piece's name."""

    scope = GLOBAL

    def __init__(self, name: str, path: str, command: str) -> None:
        self.name, self.path = name, path
        self._line = os.fsencode(f"{command} {MARK} {name}")
        self._ours = re.compile(rf"^.* {MARK} {name}\r?(?:\n|\Z)".encode(), re.MULTILINE)

    def state(self) -> str:
        return state_of(lines.find(self.path, self._ours), [self._line])

    def install(self) -> None:
        lines.add(self.path, self._line, self._ours)

    def uninstall(self) -> None:
        lines.drop(self.path, self._ours)


class Prompt(_Line):
    def __init__(self, shell: str | None) -> None:
        alias = Alias(shell)
        super().__init__("prompt", alias.path, sourcing(alias.shell, f"prompt.{alias.shell}"))


class Tmux(_Line):
    def __init__(self) -> None:
        # tmux reads each of these that exists, in this order.
        paths = [
            os.path.expanduser("~/.tmux.conf"),
            os.path.join(os.path.dirname(places.user_config()), "tmux", "tmux.conf"),
        ]
        ours = re.compile(f"{MARK} tmux".encode())
        holding = [path for path in paths if lines.find(path, ours)]
        path = (holding or [*filter(os.path.exists, paths)] or paths[:1])[-1]
        script = f'h="{shipped_copy.IN_SH}/shell/prompt.tmux"; [ ! -x "$h" ] || "$h"'
        super().__init__("tmux", path, f"run-shell '{script}'")


class StatusLine:
    """Claude Code's. Ours leaves stdin alone, so the user's own command can simply follow it."""

    name = "statusline"
    scope = GLOBAL

    _KEY = "statusLine"
    _OURS = f'h="{shipped_copy.IN_SH}/shell/pcc-segment"; [ ! -x "$h" ] || "$h"; '
    _ANY_OF_OURS = re.compile(r'h="[^"]*/shell/pcc-segment"; .*?"\$h"; ')
    _ALONE = {"type": "command", "refreshInterval": 5}  # noqa: RUF012

    def __init__(self) -> None:
        self.path = agents.in_terminal(agents.DEFAULT).hooks_file(None)

    def state(self) -> str:
        found = self._ANY_OF_OURS.search(self._command(JsonFile(self.path)))
        return state_of(found and found[0], self._OURS)

    def install(self) -> None:
        file = JsonFile(self.path)
        command = self._OURS + self._theirs(file)
        if file.get([self._KEY]) is None:
            json_entries.add(file, [([self._KEY], self._ALONE | {"command": command})], self.name)
        elif self._command(file):
            json_entries.add(file, [([self._KEY, "command"], command)], self.name)
        else:
            raise UsageError(f"{self._KEY} in {self.path} has no command. Mend or remove it.")

    def uninstall(self) -> None:
        file = JsonFile(self.path)
        if theirs := self._theirs(file):
            file.put([self._KEY, "command"], theirs)
        else:
            json_entries.drop(file, [self._KEY])
        json_entries.save_dropped(file, self.name)

    def _command(self, file: JsonFile) -> str:
        entry = file.get([self._KEY])
        command = entry.get("command") if isinstance(entry, dict) else None
        return command if isinstance(command, str) else ""

    def _theirs(self, file: JsonFile) -> str:
        return self._ANY_OF_OURS.sub("", self._command(file))
