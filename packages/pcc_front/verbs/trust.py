import os

import click

from pcc_common import config, output, settings
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_common.output import Record


@verb
@click.option("--revoke", is_flag=True, help="Withdraw the trust.")
def trust(caller: Caller, revoke: bool) -> Answer:
    """Let the repository's .parallel-cc.json run commands.

    Read the file first. The trust ends as soon as anything but `config set` changes it.

    Example: pcc trust
    """
    file = config.ConfigFile(os.path.join(caller.repo.root, config.REPO_FILE))
    if not revoke and not os.path.isfile(file.path):
        raise UsageError(f"there is no {file.path} to trust. `pcc config set` makes one.")
    guarded = [] if revoke else [key for key, s in settings.known().items() if s.needs_trust]
    allowed = {key: value for key in guarded if (value := file.get(key)) is not None}
    config.trust(caller.repo, None if revoke else file.content)
    record = {"type": "trust", "path": file.path, "trusted": not revoke, "settings": allowed}
    return Answer([record | {"repo": caller.repo.root}], view=_text)


def _text(record: Record) -> str:
    verdict = "is trusted as it is now" if record["trusted"] else "is not trusted"
    allowed = [f"  {key} = {output.cell('', value)}" for key, value in record["settings"].items()]
    return "\n".join([f"{output.cell('path', record['path'])} {verdict}.", *allowed])
