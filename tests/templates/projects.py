"""A small real project for each built-in template, and the commands that check it."""

import json
import os
import sys
from pathlib import Path

from support import world

NODE = {
    "package.json": json.dumps(
        {
            "name": "prices",
            "type": "module",
            "scripts": {"lint": "eslint . && tsc --noEmit", "test": "tsx --test src/*.test.ts"},
            "devDependencies": {"@types/node": "^20", "typescript-eslint": "^8"},
        }
    ),
    "tsconfig.json": json.dumps(
        {
            "compilerOptions": {
                "strict": True,
                "module": "nodenext",
                "skipLibCheck": True,
                "types": ["node"],
            }
        }
    ),
    "eslint.config.js": """\
import typescript from "typescript-eslint";

export default typescript.configs.recommended;
""",
    "src/total.ts": """\
export function total(prices: number[]): number {
  return prices.reduce((sum, price) => sum + price, 0);
}
""",
    "src/total.test.ts": """\
import assert from "node:assert";
import { test } from "node:test";
import { total } from "./total.js";

test("adds prices", () => assert.equal(total([1, 2]), 3));
""",
}

PYTHON = {
    "pyproject.toml": """\
[project]
name = "greeter"
version = "1.0"
dependencies = ["fastapi", "tabulate"]
""",
    "src/greeter/__init__.py": """\
from fastapi import FastAPI
from tabulate import tabulate

app = FastAPI()


@app.get("/hello/{name}")
def hello(name: str) -> dict[str, str]:
    return {"text": tabulate([["hello", name]], tablefmt="plain")}
""",
    "tests/test_hello.py": """\
from fastapi.testclient import TestClient

from greeter import app


def test_it_greets():
    assert TestClient(app).get("/hello/you").json() == {"text": "hello  you"}
""",
}


def with_our_python(scratch):
    """A PATH whose only Python is the one that the index's wheels were built for."""
    folder = Path(scratch, "python/bin")
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("python", "python3.12"):
        (folder / name).symlink_to(os.path.realpath(sys.executable))
    kept = [entry for entry in os.get_exec_path() if not Path(entry, "../versions").is_dir()]
    return {"PATH": os.pathsep.join([str(folder), *kept])}


def own_template(name, text):
    world.write(Path.home() / ".config/pcc/templates", {f"{name}.toml": text})
