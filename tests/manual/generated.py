"""Writes the parts of the manual that are made from the code. Run it as `just docs`."""

from manual import man, reference, settings_table
from support import world


def files():
    config = world.ROOT / "docs/config.md"
    yield config, settings_table.within(config.read_text())
    yield world.ROOT / "docs/commands.md", reference.page()
    for name, text in man.pages().items():
        yield world.ROOT / f"man/man1/{name}.1", text


if __name__ == "__main__":
    for path, text in files():
        path.write_text(text)
