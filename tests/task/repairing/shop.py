"""A small project with a test suite, and workspaces that fail to land on it."""

import json
import sys
from pathlib import Path

from support import world

TEST = f"{sys.executable} -BS check.py"
SHOP = """\
PRICES = {"tea": 3}


def price(item):
    return PRICES[item]


def menu():
    return sorted(PRICES)
"""
CHECK = """\
import test_shop

for name in dir(test_shop):
    if name.startswith("test_"):
        getattr(test_shop, name)()
"""
TESTS = """\
import shop


def test_tea():
    assert shop.price("tea") > 0


def test_menu():
    assert "tea" in shop.menu()
"""
FILES = {"shop.py": SHOP, "check.py": CHECK, "test_shop.py": TESTS}
TAXED = SHOP.replace("return PRICES[item]", "return PRICES[item] * 2")
SERVED = SHOP.replace("return PRICES[item]", "return PRICES[item] + 1")
BOTH = SHOP.replace("return PRICES[item]", "return PRICES[item] * 2 + 1")
BROKEN = SHOP.replace("return PRICES[item]", "return PRICES[itme] + 1")


def writing(text, path="shop.py"):
    """A shell command that writes a file."""
    return f"printf %s '{text}' >{path}"


def workspace(name, files, message=None):
    path = Path(world.records("pcc-session", "create", name)[0]["path"])
    world.commit(path, files, message or f"Work of {name}")
    return path


def land(*names, status=1):
    return world.run("pcc-merge", "land", "--test", TEST, *names, status=status).stdout


def in_conflict(repo, name="service"):
    """A workspace whose landing has failed, since main changed the same line."""
    world.commit(repo, FILES, "Open the shop")
    path = workspace(name, {"shop.py": SERVED}, "Charge for service")
    world.commit(repo, {"shop.py": TAXED}, "Add the tax")
    assert json.loads(land(name))["status"] == "conflict"
    return path


def repair(*arguments, **options):
    return world.records("pcc-task", "repair", *arguments, **options)


def state_of(path):
    """The branch, its commit and what is uncommitted."""
    return world.git(path, "status", "--porcelain=v2", "--branch")
