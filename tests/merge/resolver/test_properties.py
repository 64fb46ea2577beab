"""What the resolver never does, and one thing that it always does, on seeded random files.

A file is generated from a model, so the right merge is known without the resolver's own parser.
"""

import ast
import copy
import json
import random
import subprocess
import tomllib
from collections import Counter
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest

from pcc_merge.resolver import languages, merge
from pcc_merge.resolver.syntax import Source

SEEDS = 24


class Form(NamedTuple):
    """How a language writes a file of imports and functions. @ is a name, # a value, … a list."""

    file: str
    imports: str
    function: str
    line: str
    comment: str
    between: str = "\n"
    comma: str = ""


SCRIPT = Form(
    "…\n…",
    'import { @ } from "./@";\n',
    "export function @(x) {\n  if (!x) {\n    throw new Error();\n  }\n…  return x;\n}\n",
    "  const @ = f(x, #);\n",
    "// @\n",
)
FORMS = {
    "py": Form(
        "…\n\n…",
        "import @\n",
        "\0cached\ndef @(x):\n    check(x)\n…    return x\n",
        "    @ = f(x, #)\n",
        "\1 @\n",
        "\n\n",
    ),
    "js": SCRIPT,
    "ts": SCRIPT._replace(function=SCRIPT.function.replace("(x) {\n  if", "(x: T): T {\n  if")),
    "tsx": SCRIPT._replace(function="const @ = (x: T) => {\n…  return <p>{x}</p>;\n};\n"),
    "go": Form(
        "package main\n\nimport (\n…)\n\n…",
        '\t"@"\n',
        "func @(x int) error {\n\tif x < 0 {\n\t\treturn bad\n\t}\n…\treturn nil\n}\n",
        "\t@ := f(x, #)\n",
        "// @\n",
    ),
    "rs": Form(
        "…\n…",
        "use crate::@;\n",
        "\1[inline]\npub fn @(x: u8) -> Result<()> {\n    check(x)?;\n…    Ok(())\n}\n",
        "    let @ = f(x, #);\n",
        "/// @\n",
    ),
    "java": Form(
        "package app;\n\n…\nclass App {\n…}\n",
        "import lib.@;\n",
        "    \0Override\n    public int @(int x) {\n…        return x;\n    }\n",
        "        int @ = f(x, #);\n",
        "    /** @ */\n",
    ),
    "json": Form(
        '{\n  "uses": [\n…  ],\n…}\n',
        '    "@"\n',
        '  "@": {\n…    "on": true\n  }\n',
        '    "@": #,\n',
        "",
        "",
        ",",
    ),
    "toml": Form("uses = [\n…]\n\n…", '  "@",\n', "[@]\n…on = true\n", "@ = #\n", "\1 @\n"),
    "yaml": Form("uses:\n…\n…", "  - @\n", "@:\n…  on: true\n", "  @: #\n", "\1 @\n"),
}
STRICT = {
    "py": ast.parse,
    "json": json.loads,
    "toml": lambda b: tomllib.loads(b.decode("utf-8-sig")),
}


def render(form, model):
    def fill(template, name="", value="", *lists):
        text = template.replace("@", name).replace("#", value)
        for part in lists:
            text = text.replace("…", part, 1)
        return text

    def joined(parts, between):
        ended = [part[:-1] + form.comma + "\n" for part in parts[:-1]]
        return between.join(ended + parts[-1:])

    functions = [
        (fill(form.comment, f"About {name}") if name.endswith(("0", "3", "6")) else "")
        + fill(form.function, name, "", "".join(fill(form.line, *line) for line in body.items()))
        for name, body in model["functions"].items()
    ]
    imports = joined([fill(form.imports, name) for name in model["imports"]], "")
    text = fill(form.file, "", "", imports, joined(functions, form.between))
    return text.replace("\0", "@").replace("\1", "#").encode()


def insert(mapping, index, key, value):
    entries = list(mapping.items())
    entries.insert(index, (key, value))
    mapping.clear()
    mapping.update(entries)


class Author:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = count(100)

    def name(self):
        return f"n{next(self.numbers)}"

    def value(self):
        return str(next(self.numbers))

    def body(self):
        return {self.name(): self.value() for _ in range(self.random.randint(1, 3))}

    def model(self):
        size = self.random.randint
        return {
            "imports": {self.name(): "" for _ in range(size(1, 3))},
            "functions": {self.name(): self.body() for _ in range(size(1, 3))},
        }

    def edited(self, base):
        """Some new names come from a small pool, so that both sides may add the same."""
        model = copy.deepcopy(base)
        pick = self.random.choice
        for _ in range(self.random.randint(1, 4)):
            body = pick(list(model["functions"].values()))
            where, new = pick(
                [(model["imports"], ""), (model["functions"], self.body()), (body, self.value())]
            )
            action = pick(["add", "add", "add", "remove", "change"])
            if action == "add":
                pooled = "i" if new == "" else "f" if isinstance(new, dict) else "v"
                name = pick([self.name(), self.name(), f"{pooled}{self.random.randint(1, 2)}"])
                if name not in where:
                    insert(where, pick([0, len(where), len(where) // 2]), name, new)
            elif action == "remove" and len(where) > 1:
                del where[pick(list(where))]
            elif body:
                body[pick(list(body))] = self.value()
        return model


def merged_model(base, ours, theirs):
    """The three-way merge of nested dicts. Raises LookupError where the sides disagree."""
    if ours == theirs or base == theirs:
        return ours
    if base == ours:
        return theirs
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        raise LookupError
    found = {
        key: merged_model((base or {}).get(key), ours.get(key), theirs.get(key))
        for key in {**ours, **theirs}
    }
    return {key: value for key, value in found.items() if value is not None}


def git_merge(base, ours, theirs):
    for name, text in (("base", base), ("ours", ours), ("theirs", theirs)):
        Path(name).write_bytes(text)
    done = subprocess.run(
        ["git", "merge-file", "-p", "ours", "base", "theirs"], capture_output=True
    )
    return done.stdout, done.returncode == 0


def assert_parses(suffix, text):
    assert Source(text, languages.for_path(f"file.{suffix}")).parses
    STRICT.get(suffix, len)(text)


def lines(text):
    return Counter(line.rstrip(b",") for line in text.splitlines() if line)


@pytest.mark.parametrize("suffix", FORMS)
def test_a_resolved_file_is_exactly_both_sides_changes(suffix):
    """So nothing is dropped, invented or doubled, and each line is as its author wrote it."""
    form, settled = FORMS[suffix], 0
    for seed in range(SEEDS):
        author = Author(seed)
        base = author.model()
        models = base, author.edited(base), author.edited(base)
        texts = [render(form, model) for model in models]
        result = merge(*texts, f"file.{suffix}")
        own, clean = git_merge(*texts)
        if clean:
            assert (result.content, result.resolved, result.conflicts) == (own, True, []), seed
        elif result.resolved:
            settled += 1
            wanted = render(form, merged_model(*models))
            assert lines(result.content) == lines(wanted), seed
            assert len(result.content) == len(wanted), seed
            assert_parses(suffix, result.content)
        else:
            assert b"<<<<<<< ours" in result.content, seed
            added = (lines(texts[1]) | lines(texts[2])).keys() - lines(texts[0]).keys()
            assert added <= lines(result.content).keys(), seed
    assert settled >= SEEDS // 8


def branch(author, base, places):
    model = copy.deepcopy(base)
    insert(model["imports"], places[0], author.name(), "")
    insert(model["functions"], places[1], author.name(), author.body())
    return model


@pytest.mark.parametrize("suffix", FORMS)
def test_eight_branches_that_each_add_an_import_and_a_function_all_land(suffix):
    form = FORMS[suffix]
    for seed in range(2):
        author = Author(seed)
        base = landed = author.model()
        places = [author.random.randint(0, len(part)) for part in base.values()]
        target = render(form, base)
        for _ in range(8):
            model = branch(author, base, places)
            result = merge(render(form, base), target, render(form, model), f"file.{suffix}")
            assert result.resolved, (seed, result.conflicts)
            target, landed = result.content, merged_model(base, landed, model)
        wanted = render(form, landed)
        assert (lines(target), len(target)) == (lines(wanted), len(wanted)), seed
        for name, body in landed["functions"].items():
            alone = {"imports": {}, "functions": {name: body}}
            function = render(form._replace(file="……"), alone)
            assert function.rstrip() in target, seed
        assert_parses(suffix, target)


SAVED_AS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "no last newline": lambda text: text.rstrip(),
    "utf-8": lambda text: text.replace(b"About", "Über 😀".encode()),
    "latin-1": lambda text: text.replace(b"About", "Über".encode("latin-1")),
}


@pytest.mark.parametrize("suffix", FORMS)
def test_encodings_and_line_ends_are_kept(suffix):
    for seed in range(2):
        author = Author(seed)
        base = author.model()
        places = [len(part) * (seed % 2) for part in base.values()]
        models = base, branch(author, base, places), branch(author, base, places)
        texts = [render(FORMS[suffix], model) for model in models]
        plain = merge(*texts, f"file.{suffix}").content
        for how, save in SAVED_AS.items():
            if how == "latin-1" and suffix in ("toml", "yaml"):
                continue  # These formats have to be Unicode.
            result = merge(*map(save, texts), f"file.{suffix}")
            assert (result.content, result.resolved) == (save(plain), True), (seed, how)
