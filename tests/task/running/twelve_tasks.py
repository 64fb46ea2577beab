"""A plan of twelve tasks for script agents, which fits any Python package with tests.

Three tasks depend on others, two conflict, one breaks a test, and one is beyond repair and has a
dependent. Each prompt is a script that ends in a comment, and the agent repairs by rule.
"""

import json

LANDS = ["api", "client", "docs", "cli", "red", "blue", "breaker", "one", "two", "three"]


def files(package):
    """What the project needs before the plan is run."""
    return {
        f"{package}/colour.py": 'COLOUR = "grey"\nLIMIT_NOTE = ""\n\n\nLIMIT = 1\n',
        "tests/test_colour.py": (
            f"import unittest\n\nfrom {package.rpartition('/')[2]} import colour\n\n\n"
            "class Colour(unittest.TestCase):\n"
            "    def test_limit(self):\n        self.assertEqual(colour.LIMIT, 1)\n"
        ),
    }


def plan(package):
    colour = f"{package}/colour.py"

    def adds(name, needs=None):
        check = f"test -f {package}/part_{needs}.py && " if needs else ""
        return f"{check}echo 'NAME = \"{name}\"' > {package}/part_{name}.py"

    steps = {
        "cli": (adds("cli", "client"), ["client", "docs"]),
        "client": (adds("client", "api"), ["api"]),
        "docs": (adds("docs", "api"), ["api"]),
        "api": (adds("api"), []),
        "red": (f"sed -i s/grey/red/ {colour}", []),
        "blue": (f"sed -i s/grey/blue/ {colour}", []),
        "breaker": (f"sed -i 's/^LIMIT = 1/LIMIT = 2\\nSPARE = 2/' {colour}", []),
        "hopeless": ("echo 'raise SystemError' > tests/test_hopeless.py", []),
        "orphan": (adds("orphan"), ["hopeless"]),
        **{name: (adds(name), []) for name in ("one", "two", "three")},
    }
    entries = ({"name": n, "prompt": f"# Do {n}\n{do}", "after": a} for n, (do, a) in steps.items())
    return "".join(f"{json.dumps(entry)}\n" for entry in entries)


def agent(package):
    colour = f"{package}/colour.py"
    return f"""
        case $PCC_REPAIR in
        '') exec sh -e ;;
        conflict) sed -i '/^<<<<<<</,/^>>>>>>>/c COLOUR = "red and blue"' {colour} ;;
        *) sed -i 's/^LIMIT = 2/LIMIT = 1/' {colour}
           [ ! -f tests/test_hopeless.py ] || echo "# Tried $$" >> tests/test_hopeless.py ;;
        esac
    """
