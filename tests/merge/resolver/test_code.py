"""The resolver's rules, one example each. `«base¦ours¦theirs¦merged»` marks where texts differ."""

import pytest

from pcc_merge.resolver import limits, merge
from support.merge_examples import assert_left, assert_settled, gits_own, versions

SETTLED = {
    "names in one import": ("py", "from a import «x¦x, z¦x, y¦x, y, z»\n"),
    "an import that both put in brackets": (
        "py",
        "from a import «x¦(\n    x,\n    z,\n)¦(\n    x,\n    y,\n)"
        "¦(\n    x,\n    y,\n    z,\n)»\n",
    ),
    "an import that one put in brackets": (
        "py",
        "from a import «m¦a, m, n¦(\n    m,\n    z,\n)¦(\n    a,\n    m,\n    n,\n    z,\n)»\n",
    ),
    "elif branches": (
        "py",
        "if a:\n    f()\n«¦elif k == 1:\n    g()\n¦elif k in (2, 3):\n    h()\n"
        "¦elif k == 1:\n    g()\nelif k in (2, 3):\n    h()\n»else:\n    i()\n",
    ),
    "keyword-only parameters": ("py", "def f(*, a«¦, b=1¦, c=2¦, b=1, c=2»):\n    pass\n"),
    "values of a Literal": ("py", "x: Literal[1«¦, 2¦, 3¦, 2, 3»]\n"),
    "a field with a default and one without": (
        "py",
        "class A:\n    a: int\n«¦    b: int = 1\n¦    c: int\n¦    c: int\n    b: int = 1\n»",
    ),
    "a main block and a function": (
        "py",
        "x = 1\n«¦\nif __name__ == 'm':\n    f()\n¦\ndef g():\n    pass\n"
        "¦\ndef g():\n    pass\n\nif __name__ == 'm':\n    f()\n»",
    ),
    "defaults that happen to be equal": ("js", "x = {a: 5«¦, b: 1¦, c: 1¦, b: 1, c: 1»};\n"),
    "an import that both added": (
        "py",
        "«¦import a\nimport c\n¦import b\nimport c\n¦import a\nimport b\nimport c\n»x = 1\n",
    ),
    "new imports that share a name": (
        "py",
        "«¦from a import x, z\n¦from a import x, y\n¦from a import x, y, z\n»v = 1\n",
    ),
    "new named imports that share a name": (
        "ts",
        '«¦import { x, z } from "a";\n¦import { x, y } from "a";\n'
        '¦import { x, y, z } from "a";\n»f();\n',
    ),
    "a new import that the other's new group has": (
        "go",
        'package a\n«¦import "io"\n¦import (\n\t"io"\n\t"os"\n)\n¦import (\n\t"io"\n\t"os"\n)\n»',
    ),
    "an empty file": (
        "py",
        "«¦import a\n\n\ndef f():\n    pass\n¦import b\n\n\ndef g():\n    pass\n"
        "¦import a\nimport b\n\n\ndef f():\n    pass\n\n\ndef g():\n    pass\n»",
    ),
    "methods in place of pass": (
        "py",
        "class A:\n    «pass¦def f(s):\n        a()¦def g(s):\n        b()"
        "¦def f(s):\n        a()\n\n    def g(s):\n        b()»\n",
    ),
    "neighbouring lines": ("py", "a = «1¦2¦1¦2»\nb = «1¦1¦3¦3»\n"),
    "different parameters": ("py", "def f(«a¦a: A¦a¦a: A», «b¦b¦b=1¦b=1»):\n    pass\n"),
    "keyword arguments": ("py", "f(a«¦, x=1¦, y=2¦, x=1, y=2»)\n"),
    "a call that one side wrapped": ("py", "y = «f(x)¦g(f(x))¦f(x, k=1)¦g(f(x, k=1))»\n"),
    "a decorator and a parameter": ("py", "«¦@d\n¦¦@d\n»def f(«¦¦a¦a»):\n    pass\n"),
    "lines of a docstring": ("py", '"""«One¦First¦One¦First».\n«Two¦Two¦Next¦Next».\n"""\n'),
    "a list laid out anew": (
        "py",
        "x = [«a, b¦\n    a,\n    b,\n¦a, b, c¦\n    a,\n    b,\n    c,\n»]\n",
    ),
    "a heading stays on top": (
        "py",
        "# Uses\n«¦import a\n¦import b\n¦import a\nimport b\n»import z\n",
    ),
    "independent statements": ("js", "s();\n«¦a.x = 1;\n¦b = 2;\n¦a.x = 1;\nb = 2;\n»e();\n"),
    "branches of an else-if": (
        "js",
        "if (k) {\n  z();\n«¦} else if (k === 1) {\n  x();\n¦} else if (k === 2) {\n  y();\n"
        "¦} else if (k === 1) {\n  x();\n} else if (k === 2) {\n  y();\n»} else {\n  w();\n}\n",
    ),
    "a case that falls through stays with its own": (
        "js",
        "switch (k) {\n«¦  case 1:\n  case 2:\n    break;\n¦  case 3:\n    break;\n"
        "¦  case 1:\n  case 2:\n    break;\n  case 3:\n    break;\n»  default:\n    f();\n}\n",
    ),
    "members of a union": ("ts", "type T =\n  | A«¦\n  | B¦\n  | C¦\n  | B\n  | C»;\n"),
    "a lone import that both made a group": (
        "go",
        'package a\n\nimport «"fmt"¦(\n\t"fmt"\n\t"os"\n)¦(\n\t"fmt"\n\t"io"\n)'
        '¦(\n\t"fmt"\n\t"io"\n\t"os"\n)»\n',
    ),
    "a use that both made a group": ("rs", "use a::«b¦{b, d}¦{b, c}¦{b, c, d}»;\n"),
    "a builder's calls": (
        "rs",
        "fn f() {\n    new()\n«¦        .arg(a(1))\n¦        .arg(b(2))\n"
        "¦        .arg(a(1))\n        .arg(b(2))\n»        .run();\n}\n",
    ),
    "rows of a macro": (
        "rs",
        "const X: T = vec![\n    a,\n«¦    b,\n¦    c,\n¦    b,\n    c,\n»];\n",
    ),
    "overloads": (
        "java",
        "class A {\n«¦  void f(int a) {}\n¦  void f(long a) {}\n"
        "¦  void f(int a) {}\n  void f(long a) {}\n»}\n",
    ),
    "enum constants": ("java", "enum E {\n  A«¦,\n  B¦,\n  C¦,\n  B,\n  C»;\n  int x;\n}\n"),
    "an object that both added": (
        "json",
        '{"a": 1«¦, "s": {"x": 1}¦, "s": {"y": 2}¦, "s": {"x": 1, "y": 2}»}\n',
    ),
    "a table that both added": ("toml", "a = 1\n«¦[t]\nx = 1\n¦[t]\ny = 2\n¦[t]\nx = 1\ny = 2\n»"),
    "keys before the first of a sequence's item": (
        "yaml",
        "- «¦x: 1\n  ¦y: 2\n  ¦x: 1\n  y: 2\n  »a: 0\n",
    ),
    "line ends that one side converted": ("py", "a = «1\n¦1\r\n¦2\nb = 3\n¦2\r\nb = 3\r\n»"),
}

LEFT = {
    "parts of one literal": ("json", '{"version": "«4.1.0¦5.1.0¦4.1.2»"}\n'),
    "one key with two values": ("yaml", "a: 1\n«¦b: 2\n¦b: 3\n»"),
    "one key in two spellings": ("js", 'x = {\n«¦  b: 2,\n¦  "b": 3,\n»};\n'),
    "one function with two bodies": ("py", "«¦def f():\n    a()\n¦def f():\n    b()\n»"),
    "one name from two modules": ("py", "«¦from a import x\n¦from b import x\n»y = 1\n"),
    "one name required from two modules": (
        "js",
        "«¦const x = require('a');\n¦const x = require('b');\n»f();\n",
    ),
    "a function edited and removed": ("go", "package a\n«func f() { a() }\n¦¦func f() { b() }\n»"),
    "a dependency swapped and updated": ("json", '{"«a": "1.0.0¦b": "1.0.0¦a": "1.0.1»"}\n'),
    "the next number of an enum": ("py", "class E(Enum):\n    A = 1\n«¦    B = 2\n¦    C = 2\n»"),
    "the next number of a Java enum": ("java", "enum E {\n  A(1)«¦,\n  B(2)¦,\n  C(2)»;\n}\n"),
    "the next number of a table": ("py", "m = [\n    (1, a),\n«¦    (2, b),\n¦    (2, c),\n»]\n"),
    "one dependency in two versions": ("toml", 'd = ["a"«¦, "b>=1"¦, "b[x]>=2"»]\n'),
    "one step in two forms": ("yaml", "- name: a\n«¦- name: b\n  x: 1\n¦- name: b\n  x: 2\n»"),
    "one record in two forms": ("json", '[0«¦, {"id": 7, "x": 1}¦, {"id": 7, "x": 2}»]\n'),
    "one route with two handlers": (
        "py",
        "«¦@a.get('/x')\ndef f():\n    pass\n¦@a.get('/x')\ndef g():\n    pass\n»",
    ),
    "one elif with two bodies": ("py", "if a:\n    f()\n«¦elif b:\n    g()\n¦elif b:\n    h()\n»"),
    "two docstrings": ("py", '«¦"""A."""\nx = 1\n¦"""B."""\ny = 1\n»'),
    "parameters that callers may pass by position": ("py", "def f(a«¦, b=1¦, c=2»):\n    pass\n"),
    "positional type arguments": ("py", "x: tuple[a«¦, b¦, c»]\n"),
    "positional arguments": ("py", "f(a«¦, b¦, c»)\n"),
    "statements that share a variable": ("py", "def f(x):\n«¦    x += 1\n¦    g(x)\n»    h()\n"),
    "a statement and a return": ("js", "function f() {\n«¦  return 1;\n¦  g();\n»}\n"),
    "a line that would continue the one before": ("js", "a()\n«¦x = b\n¦;[1].map(f)\n»"),
    "one setter with two values": ("java", "class A { B b = c()«¦\n  .size(1)¦\n  .size(2)»; }\n"),
    "a new use of a removed import": ("py", "«import os\n¦¦import os\nos.sync()\n»x = 1\n"),
    "a call unwrapped and given an argument": ("py", "y = «g(f(x))¦f(x)¦g(f(x), 1)»\n"),
    "a side that does not parse": ("py", "«¦import a\n¦import (\n»x = 1\n"),
    "another language": ("lua", "«¦require 'a'\n¦require 'b'\n»x = 1\n"),
    "lines that look like markers": ("txt", "=======\n" + "<" * 40 + "\n«a¦b¦c»"),
    "deep brackets": ("json", "[" * 50_000 + "«1¦2¦1, 3»" + "]" * 50_000),
    "a block that keeps its blank lines": ("yaml", "a: 0\n«¦b: |+\n  t\n\n¦c: 1\n»"),
    "deep YAML": ("yaml", "- " * 3000 + "«a¦b¦c»\n"),
    "a long chain": ("js", "x = «a¦b¦c»" + " + a" * 1200 + ";\n"),
    "a huge file": ("py", "«¦import a\n¦import b\n»" + "#\n" * (limits.MAX_BYTES // 2)),
}


@pytest.mark.parametrize("name", SETTLED)
def test_it_settles(name):
    assert_settled(*SETTLED[name])


@pytest.mark.parametrize("name", LEFT)
def test_it_leaves_gits_own_result(name):
    assert_left(*LEFT[name])


def test_work_past_the_budget_is_left(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORK", 100)
    texts = versions("«¦import a\n¦import b\n»" + "f()\n" * 200)
    assert merge(*texts, "a.py").content == gits_own(*texts)


PARTLY = "«¦import a\n¦import b\n»class A:\n    def f(self):\n        x()\n        return «1¦2¦3»\n"


def test_a_conflict_is_reported_with_its_place_and_texts():
    settled, left = merge(*versions(PARTLY), "a.py").conflicts
    assert (settled.kind, settled.symbol, settled.line) == ("both_added", None, 1)
    assert (left.kind, left.symbol, left.line) == ("both_modified", "A.f", 6)
    assert [text.split()[1] for text in (left.base, left.ours, left.theirs)] == ["1", "2", "3"]


def test_markers_follow_the_labels_the_line_ends_and_the_users_style(repo):
    (repo / ".git/config").write_text("[merge]\nconflictStyle = diff3\n")
    texts = versions(PARTLY.replace("\n", "\r\n"))
    content = merge(*texts, "a.py", labels=("old", "main", "topic")).content
    markers = [line for line in content.split(b"\r\n") if line[:1] in (b"<", b"|", b"=", b">")]
    assert markers == [b"<<<<<<< main", b"||||||| old", b"=======", b">>>>>>> topic"]
    assert content.count(b"\n") == content.count(b"\r\n")
