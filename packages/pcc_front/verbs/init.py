import os
import sys
from collections.abc import Iterator

import click

from pcc_common import config, errors, output, settings
from pcc_common.caller import Caller
from pcc_common.cli import Answer, for_person, verb
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_common.system import log
from pcc_front.checks import programs
from pcc_front.init import proof, proposal
from pcc_front.install import installation
from pcc_front.install.integrations import INSTALLED
from pcc_front.install.integrations.alias import Alias, users_shell
from pcc_front.settings_files import config_edits
from pcc_front.style import paint

PROPOSED, WRITTEN, KEPT = "proposed", "written", "kept"


@verb
@click.option("-y", "--yes", is_flag=True, help="Write the settings, and ask nothing.")
@click.option("--dry-run", is_flag=True, help="Show the settings, and change nothing.")
@click.option("--alias/--no-alias", default=None, help="Also install the `claude` alias.")
@click.option("--prove/--no-prove", default=None, help="Then set a workspace up, and test it.")
def init(
    caller: Caller, yes: bool, dry_run: bool, alias: bool | None, prove: bool | None
) -> Answer:
    """Set this project up: its tests, its workspaces and the alias.

    It reads the project's files, shows the settings that it would add to .parallel-cc.json, and
    asks. A value that is there already is never replaced.

    Example: pcc init --yes --prove
    """
    _ = caller.checkout
    asks = not (yes or dry_run)
    if asks and not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError("there is no terminal to ask on. Give --yes, or --dry-run to look first.")
    if dry_run and (alias or prove):
        raise UsageError("--dry-run changes nothing, so it takes neither --alias nor --prove.")
    proposed = proposal.of(caller, has_test=bool(_existing(caller, "land.test")))
    records = [_record(caller, key, value) for key, value in proposed.values.items()]
    new = {record["key"]: record["value"] for record in records if record["action"] == PROPOSED}
    if proposed.found:
        log.say(f"found {', '.join(proposed.found)}.")
    if asks or for_person():
        for record in records:
            log.line(_text(record))
    for note in (*proposed.notes, *_about_boxes(caller)):
        log.say(note)

    def steps() -> Iterator[Record | PccError]:
        yield from () if for_person() else records
        if not dry_run:
            yield from _after_writing(caller, asks, alias, prove)

    if new and asks and not click.confirm(f"Add these to {config.REPO_FILE}?", True, err=True):
        log.say("nothing was changed.")
        return Answer(yes=False)
    if new and not dry_run:
        config_edits.add_missing(caller.repo, new)
        log.say(f"wrote {config.REPO_FILE}. Commit it, to share it.")
        records = [r | {"action": WRITTEN} if r["key"] in new else r for r in records]
    return Answer(steps())


def _existing(caller: Caller, key: str) -> tuple[object, str] | None:
    """Return the value that a file has for KEY, trusted or not, and which file that is."""
    files = {"repository": caller.config.repo_file, "user": caller.config.user_file}
    found = ((file.get(key), source) for source, file in files.items() if file)
    return next(((value, source) for value, source in found if value is not None), None)


def _record(caller: Caller, key: str, proposed: object) -> Record:
    existing = _existing(caller, key)
    value, source = existing or (proposed, "repository")
    found = {"key": key, "value": value, "source": source, "meaning": proposal.PURPOSES[key]}
    action = KEPT if existing else PROPOSED
    return {"type": "setting", **found, "repo": caller.repo.root, "action": action}


def _text(record: Record) -> str:
    value = record["value"]
    if isinstance(value, dict):
        lines = [f"{glob}: {command}" for glob, command in value.items()]
    else:
        lines = [output.cell("", value)]
    mark = paint("+", "green") if record["action"] == PROPOSED else " "
    about = record["meaning"] if record["action"] == PROPOSED else "Kept as it is."
    head = f"{mark} {paint(record['key'].ljust(20), 'bold')} {paint(about, 'dim')}"
    return "\n".join([head, *(f"      {log.printable(line)}" for line in lines)])


def _about_boxes(caller: Caller) -> list[str]:
    lack = programs.why_no_box(caller)
    return [f"`pcc run` needs a box, and none can be made: {lack}"] if lack else []


def _after_writing(
    caller: Caller, asks: bool, alias: bool | None, prove: bool | None
) -> Iterator[PccError]:
    now = config.Config(caller.repo)
    is_usable = now.is_trusted or not os.path.exists(
        os.path.join(caller.repo.root, config.REPO_FILE)
    )
    if not is_usable:
        log.say(f"{config.REPO_FILE} runs no command until you have read it and run `pcc trust`.")
    try:
        _offer_alias(asks, alias)
    except (PccError, OSError) as error:
        yield errors.explain(error)
    if prove is None and asks and is_usable and now.get(settings.known()["land.test"]):
        prove = click.confirm("Set a workspace up now, and run the tests in it?", True, err=True)
    if prove:
        proof.prove(caller)


def _offer_alias(asks: bool, wanted: bool | None) -> None:
    if wanted is False or not (wanted or users_shell()):
        return
    alias = Alias(users_shell())
    if alias.state() == INSTALLED:
        return
    purpose = "`claude` start each session in a checkout of its own"
    if wanted or (asks and click.confirm(f"Make {purpose}?", True, err=True)):
        installation.install(alias)
        log.say(f"for the alias, open a new shell, or run: source {output.short_path(alias.path)}")
    elif not asks:
        log.say(f"`pcc install --alias` makes {purpose}.")
