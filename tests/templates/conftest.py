import pytest

from support import boxes, world
from templates import projects

RANDOM = "od -An -N8 -tx8 /dev/urandom"
# Each real set-up draws a new mark, so two boxes with one mark had one set-up between them.
MARKED = f"""
lockFiles = ["deps.lock", ".npmrc"]
setup = '''
seen=$(find . -type f | sort | tr '\\n' ' ')
mkdir -p 'my deps[1]' "$HOME/bin"
echo "$seen" >'my deps[1]/seen'
cat deps.lock .npmrc >'my deps[1]/lock' 2>/dev/null || :
{RANDOM} >'my deps[1]/mark'
echo "${{NPM_TOKEN-}}${{MY_SECRET-}}" >'my deps[1]/secret'
printf '#!/bin/sh\\necho "$GREETING"\\n' >"$HOME/bin/greet" && chmod +x "$HOME/bin/greet"
'''
[variables]
PATH = "$HOME/bin:$PATH"
GREETING = "it's `$(${{USER}})`"
"""


class Tool:
    def __init__(self, call):
        self.run = call

    def ask(self, *arguments, **options):
        return world.checked_records(self.run(*arguments, **options).stdout.decode())

    def create(self, *flags, template="marked", **options):
        return self.ask("create", "--template", template, *flags, **options)[0]

    def sh(self, box, script):
        return self.run("exec", "--shell", box["id"], "--", script).stdout.decode().strip()

    def mark(self, *flags, **options):
        return self.sh(self.create(*flags, **options), "cat repo/my*/mark")

    def said(self, *arguments, **options):
        return self.run(*arguments, **options).stderr.decode()


@pytest.fixture(scope="session")
def tool():
    return Tool(boxes.run)


@pytest.fixture
def marked(repo, monkeypatch):
    """A project with a lock file, and the user's own template `marked`."""
    monkeypatch.setenv("PCC_SANDBOX_REGISTRIES", "false")
    projects.own_template("marked", MARKED)
    world.commit(repo, {"deps.lock": "one\n", "source.txt": "text\n"})


@pytest.fixture
def native(scratch):
    with boxes.provider("bubblewrap", scratch):
        yield
