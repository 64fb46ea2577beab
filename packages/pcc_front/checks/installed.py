"""The pieces in users' files, and the copy that they point to."""

from collections.abc import Iterator
from functools import partial

from pcc_common import errors, output, places
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_front.checks import BROKEN, FIX, OFF, OK, WARNING, Check
from pcc_front.install import installation, shipped_copy
from pcc_front.install.integrations import ABSENT, INSTALLED, OUTDATED, Piece, segment
from pcc_front.settings_files.json_file import JsonFile


def pieces(caller: Caller) -> Iterator[Check]:
    every, needs_copy = installation.everything(caller), False
    for name in ("hooks", "mcp", "alias", "git-hooks", *segment.NAMES):
        of_name = [piece for piece in every if piece.name == name]
        found = [check for piece in of_name if (check := _check(piece))]
        needs_copy |= any(check.state == OK or check.fix for check in found)
        if of_name and not found:
            yield Check(name, OFF, "not installed", f"Run `pcc install --{name}`.")
        yield from found
    scripts = f"the scripts in {output.short_path(places.user_data())}"
    if other := shipped_copy.other_installation():
        detail = f"{scripts} link to an older or other installation, in {output.short_path(other)}"
        yield Check("scripts", BROKEN, detail, FIX, _copy_again)
    elif needs_copy and not shipped_copy.is_intact():
        yield Check("scripts", BROKEN, f"{scripts} are missing or changed", FIX, _copy_again)


def _check(piece: Piece) -> Check | None:
    shown = output.short_path(piece.path)
    try:
        state = piece.state()
    except (PccError, OSError) as error:
        return Check(piece.name, BROKEN, str(errors.explain(error)), f"Mend {shown}.")
    if state == OUTDATED:
        return Check(piece.name, BROKEN, f"{shown} is out of date", FIX, partial(_update, piece))
    is_hooks = state == INSTALLED and piece.name == "hooks"
    if is_hooks and JsonFile(piece.path).get(["disableAllHooks"]):
        return Check(piece.name, WARNING, f"{shown} sets disableAllHooks", "Remove that key.")
    return None if state == ABSENT else Check(piece.name, OK, shown)


def _update(piece: Piece) -> str:
    installation.install(piece)
    return "brought up to date"


def _copy_again() -> str:
    shipped_copy.refresh()
    return "copied again"
