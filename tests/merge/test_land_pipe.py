import select
from subprocess import PIPE, Popen


def test_a_missing_test_command_is_named_before_the_first_record_comes(repo):
    with Popen(["pcc-merge", "land", "-"], stdin=PIPE, stderr=PIPE, text=True) as land:
        assert select.select([land.stderr], [], [], 60)[0]
        assert "there is no test command" in land.stderr.readline()
        assert land.poll() is None
