"""Adding entries to a user's JSON file, and taking them out so that its first bytes are back."""

import json
from collections.abc import Iterable

from pcc_front.install import undo_notes
from pcc_front.settings_files.json_file import JsonFile, Path


def add(
    file: JsonFile, entries: Iterable[tuple[Path, object]], piece: str, *, mode: int = 0o666
) -> None:
    """Put each value at its path, and save."""
    entries = list(entries)
    holders = (path[:depth] for path, _ in entries for depth in range(len(path)))
    empty = {json.dumps(path): file.source(path) for path in holders if not file.get(path)}
    receipt = {"empty": empty, "blank": None if file.text.strip() else file.text}
    for path, value in entries:
        file.put(path, value)
    undo_notes.write(file.path, file.content, receipt, mode=mode, piece=piece)


def drop(file: JsonFile, path: Path) -> None:
    """Remove an entry, and whatever was there only to hold it."""
    file.remove(path)
    holder = path[:-1]
    if file.get(holder):
        return
    if spelling := undo_notes.of(file.path).get("empty", {}).get(json.dumps(holder)):
        file.respell(holder, spelling)
    elif holder:
        drop(file, holder)


def save_dropped(file: JsonFile, piece: str) -> None:
    is_blank = not file.get([])
    if is_blank and (blank := undo_notes.of(file.path).get("blank")) is not None:
        file.text = blank
    undo_notes.write_back(file.path, file.content, is_blank=is_blank, piece=piece)
