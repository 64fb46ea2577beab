"""Writes the table of settings into docs/config.md."""

import re
from pathlib import Path

from pcc_common import settings
from pcc_front import config_edits

PAGE = Path(__file__).resolve().parents[2] / "docs/config.md"
COMMAND = ".venv/bin/python tests/front/settings_table.py"


def default(setting):
    value = setting.default
    if value is None or value == []:
        return ""
    if isinstance(value, list | tuple):
        return ", ".join(f"`{item}`" for item in value)
    return f"`{config_edits.as_typed(setting, value)}`"


def current_page():
    rows = [("key", "default", "meaning", "variable", "needs trust"), ("---",) * 5]
    for key, setting in settings.known().items():
        trust = "yes" if setting.needs_trust else ""
        meaning = setting.meaning.replace("|", r"\|")
        rows.append((f"`{key}`", default(setting), meaning, f"`{setting.variable}`", trust))
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    page, found = re.subn(r"(?m)^\| key \|.*\n(\|.*\n)*", lambda _: table, PAGE.read_text())
    assert found == 1
    return page


if __name__ == "__main__":
    PAGE.write_text(current_page())
