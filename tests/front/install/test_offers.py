"""What installing asks on a terminal."""

from pathlib import Path

import pytest

from front.terminal import Terminal


@pytest.mark.parametrize("answer", ["global", "local", "skip"])
def test_hooks_alone_asks_where_and_names_the_file(repo, answer):
    files = {"global": Path.home(), "local": repo}
    with Terminal("parallel-cc", "install", "--hooks") as terminal:
        terminal.expect("for this one (local)")
        terminal.type(f"{answer}\n")
        if answer == "local":
            terminal.expect("Ignore .claude/")
            terminal.type("n\n")
        terminal.expect("Nothing changed" if answer == "skip" else ".claude/settings.json")
        assert terminal.process.wait() == 0

    made = [scope for scope, top in files.items() if (top / ".claude/settings.json").exists()]
    assert made == ([] if answer == "skip" else [answer])
    assert not (repo / ".gitignore").exists()
