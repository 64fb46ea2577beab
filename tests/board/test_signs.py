import re
from unittest import mock

import pytest

from pcc_board.sources import SOURCES
from support import world


def tables_of(*packages):
    files = (f for name in packages for f in (world.ROOT / "packages" / name).rglob("*.py"))
    return {table for f in files for table in re.findall(r"CREATE TABLE (\w+)", f.read_text())}


@pytest.mark.parametrize("name", sorted(SOURCES.keys() - {"events"}))
def test_a_sign_reads_only_tables_that_are_shared_or_of_the_tool_that_it_stands_for(name):
    """A table that is not there reads as empty, so a wrong name would only leave the page stale."""
    source, signs = SOURCES[name], mock.Mock()
    source.sign(signs, [])
    read = {call.args[0] for call in signs.table.call_args_list}
    assert read and read <= tables_of("pcc_common", f"pcc_{source.command.split()[0]}")
