import re
from unittest import mock

import pytest

from pcc_board.sources import CURRENT, SOURCES
from pcc_common.overview import gathering
from support import world


def test_the_board_asks_all_that_the_overview_reads():
    def verbs(questions):
        return sorted(one.command.partition(" --")[0] for one in questions)

    assert verbs(SOURCES[name] for name in CURRENT) == verbs(gathering.QUESTIONS)


def owners_in(*packages):
    files = (f for name in packages for f in (world.ROOT / "packages" / name).rglob("*.py"))
    watching = r'Schema\(\n    "(\w+)",\n(?:    .*\n|\n)*?    watched='
    return {owner for f in files for owner in re.findall(watching, f.read_text())}


@pytest.mark.parametrize("name", sorted(SOURCES.keys() - {"events"}))
def test_a_source_watches_a_counter_that_is_shared_or_of_the_tool_that_it_asks(name):
    """A counter that nobody raises reads as 0, so a wrong name would only leave the page stale."""
    source, detector = SOURCES[name], mock.Mock()
    source.sign(detector, [])
    read = {call.args[0] for call in detector.count.call_args_list}
    assert read and read <= owners_in("pcc_common", f"pcc_{source.command.split()[0]}")
