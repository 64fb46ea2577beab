import pytest

from support import boxes, world


class Tool:
    """pcc-sandbox, as these tests call it."""

    def __init__(self, call):
        self.run = call

    def ask(self, *arguments, **options):
        return world.checked_records(self.run(*arguments, **options).stdout.decode())

    def create(self, *flags, **options):
        return self.ask("create", *flags, **options)[0]

    def sh(self, box, script, *flags, **options):
        return self.run("exec", "--shell", *flags, box["id"], "--", script, **options).stdout

    def detach(self, box, script, *flags, **options):
        return self.ask("exec", "--shell", "--detach", *flags, box["id"], "--", script, **options)[
            0
        ]

    def show(self, box):
        return self.ask("show", box["id"])[0]

    def lines(self, box, *flags):
        return [line["text"] for line in self.ask("logs", box["id"], *flags)]

    def refusal(self, *arguments, status, **options):
        """The last line of stderr."""
        done = self.run(*arguments, status=status, **options)
        assert b"unexpected" not in done.stderr
        return done.stderr.decode().splitlines()[-1]


@pytest.fixture(scope="session")
def tool():
    return Tool(boxes.run)


@pytest.fixture
def native(scratch):
    with boxes.provider("bubblewrap", scratch):
        yield


@pytest.fixture
def box(native, tool):
    return tool.create("--name", "web")
