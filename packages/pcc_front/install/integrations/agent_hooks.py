"""An agent's hooks in its JSON settings, and the entries by which it trusts them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pcc_common import agents
from pcc_common.agents.terminal import Tables
from pcc_front.install import shipped_copy
from pcc_front.install.integrations import (
    GLOBAL,
    INSTALLED,
    LOCAL,
    OUTDATED,
    json_entries,
    state_of,
    toml_tables,
)
from pcc_front.settings_files.json_file import JsonFile, Path

Group = dict[str, Any]

# One spelling for both scopes, since an agent may run equal commands once. It is silent for a
# teammate who has no pcc.
_IN_SETTINGS = f'h="{shipped_copy.IN_SH}/hooks/pcc-hook"; [ ! -x "$h" ] || exec "$h"'


class AgentHooks:
    name = "hooks"

    def __init__(self, checkout: str | None = None, agent: str = agents.DEFAULT) -> None:
        self.scope, self.agent = LOCAL if checkout else GLOBAL, agent
        self._adapter = agents.in_terminal(agent)
        self.path = self._adapter.hooks_file(checkout)

    def state(self) -> str:
        file = JsonFile(self.path)
        found = [_summary(path[1], file.get(path[:3]), file.get(path)) for path in _our_hooks(file)]
        wanted = [_summary(e, group, h) for e, group in self._wanted() for h in group["hooks"]]
        state = state_of(sorted(found), sorted(wanted))
        if state != INSTALLED:
            return state
        path, entries = self._trust(file)
        theirs = {keys: toml_tables.get(path, keys) or {} for keys in entries}
        return state if all(entries[k].items() <= theirs[k].items() for k in entries) else OUTDATED

    def install(self) -> None:
        file = JsonFile(self.path)
        self._withdraw_trust(file)
        _drop_ours(file)
        past_the_end = 1 << 30
        added = ((("hooks", event, past_the_end), group) for event, group in self._wanted())
        json_entries.add(file, added, self.name)
        path, entries = self._trust(file)
        if entries:
            toml_tables.add(path, entries, self.path, mode=0o600)

    def uninstall(self) -> None:
        file = JsonFile(self.path)
        self._withdraw_trust(file)
        _drop_ours(file)
        json_entries.save_dropped(file, self.name)

    def _wanted(self) -> Iterator[tuple[str, Group]]:
        for event, groups in self._adapter.hooks(_IN_SETTINGS).items():
            yield from ((event, group) for group in groups)

    def _trust(self, file: JsonFile) -> Tables:
        """Return the entries that trust those of FILE's hooks that are pcc's, and no others."""
        paths = [path for path in _our_hooks(file) if len(file.get(path[:-1])) == 1]
        ours = [(str(path[1]), int(path[2]), file.get(path[:3])) for path in paths]
        return self._adapter.trust(self.path, ours)

    def _withdraw_trust(self, file: JsonFile) -> None:
        path, entries = self._trust(file)
        if given := [keys for keys in entries if toml_tables.get(path, keys)]:
            toml_tables.drop(path, given, self.path)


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
