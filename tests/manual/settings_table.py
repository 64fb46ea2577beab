"""The table of settings in docs/config.md."""

import re

from pcc_common import settings
from pcc_front.settings_files import config_edits


def within(page):
    rows = [("key", "default", "meaning", "variable", "needs trust"), ("---",) * 5]
    for key, setting in settings.known().items():
        trust = "yes" if setting.needs_trust else ""
        meaning = setting.meaning.replace("|", r"\|")
        rows.append((f"`{key}`", _default(setting), meaning, f"`{setting.variable}`", trust))
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    page, found = re.subn(r"(?m)^\| key \|.*\n(\|.*\n)*", lambda _: table, page)
    assert found == 1
    return page


def _default(setting):
    value = setting.default
    if value is None or value == []:
        return ""
    if isinstance(value, list | tuple):
        return ", ".join(f"`{item}`" for item in value)
    return f"`{config_edits.as_typed(setting, value)}`"
