"""Claude Code's hooks in settings.json, derived from the plugin's list."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from pcc_common import places
from pcc_front.install import shipped_copy
from pcc_front.install.integrations import GLOBAL, LOCAL, json_entries, state_of
from pcc_front.settings_files.json_file import JsonFile, Path

Group = dict[str, Any]

_IN_PLUGIN = '"${CLAUDE_PLUGIN_ROOT}/pcc-hook"'
# One spelling for both scopes, since Claude Code runs equal commands once. It is silent for a
# teammate who has no pcc.
_IN_SETTINGS = f'h="{shipped_copy.IN_SH}/hooks/pcc-hook"; [ ! -x "$h" ] || exec "$h"'


class AgentHooks:
    name = "hooks"

    def __init__(self, checkout: str | None = None) -> None:
        self.scope = LOCAL if checkout else GLOBAL
        users = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        folder = os.path.join(checkout, ".claude") if checkout else os.path.abspath(users)
        self.path = os.path.join(folder, "settings.json")

    def state(self) -> str:
        file = JsonFile(self.path)
        found = [_summary(path[1], file.get(path[:3]), file.get(path)) for path in _our_hooks(file)]
        wanted = [_summary(e, group, hook) for e, group in _wanted() for hook in group["hooks"]]
        return state_of(sorted(found), sorted(wanted))

    def install(self) -> None:
        file = JsonFile(self.path)
        _drop_ours(file)
        past_the_end = 1 << 30
        json_entries.add(file, ((["hooks", e, past_the_end], group) for e, group in _wanted()))

    def uninstall(self) -> None:
        file = JsonFile(self.path)
        _drop_ours(file)
        json_entries.save_dropped(file)


def _wanted() -> Iterator[tuple[str, Group]]:
    with open(places.shipped("hooks", "hooks", "hooks.json"), "rb") as file:
        events = json.load(file)["hooks"]
    for event, groups in events.items():
        for group in groups:
            for hook in group["hooks"]:
                hook["command"] = hook["command"].replace(_IN_PLUGIN, _IN_SETTINGS)
            yield event, group


def _summary(event: object, group: Group, hook: object) -> str:
    return json.dumps([event, group.get("matcher"), hook], sort_keys=True)


def _our_hooks(file: JsonFile) -> Iterator[Path]:
    events = file.get(["hooks"])
    for event, groups in events.items() if isinstance(events, dict) else ():
        for outer, group in _objects(groups):
            for inner, hook in _objects(group.get("hooks")):
                if re.search(r"/hooks/pcc-hook(?![\w.-])", str(hook.get("command"))):
                    yield ["hooks", event, outer, "hooks", inner]


def _objects(items: object) -> Iterator[tuple[int, Group]]:
    for index, item in enumerate(items if isinstance(items, list) else ()):
        if isinstance(item, dict):
            yield index, item


def _drop_ours(file: JsonFile) -> None:
    for path in reversed(list(_our_hooks(file))):
        # Someone may have put a hook of their own into our group.
        json_entries.drop(file, path if len(file.get(path[:-1])) > 1 else path[:3])
