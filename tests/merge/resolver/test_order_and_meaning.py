"""What depends on order or meaning is left, and a guess about order is marked."""

import pytest

from pcc_merge.resolver import lost_tokens, merge, resolve
from pcc_merge.resolver.hunks import Versions
from pcc_merge.resolver.outcomes import settled
from pcc_merge.resolver.strategies import Strategy, UnsettledError
from support.merge_examples import assert_left, assert_settled, both, rivals, versions

GO = "package a\n\nfunc f() {\n\tstart()\n"
IOTA = "package a\n\nconst (\n\tA = iota\n"
OTHER = "\n\ndef g(path):\n    return path\n"

# Each with words of the reason.
LEFT = {
    "a route and a guard": (
        "js",
        rivals("", 'app.use("/admin", admin)\n', "app.use(requireAuth)\n", "go()\n"),
        "order",
    ),
    "routes that overlap in Django": (
        "py",
        rivals("urls = [\n", "    path('a/<slug>', a),\n", "    path('a/new', b),\n", "]\n"),
        "",
    ),
    "the head of a loop": (
        "js",
        "for (let i = «0¦1¦0»; i «<¦<¦<=» n; i++) {\n  go(i);\n}\n",
        "head of one loop",
    ),
    "a write and a lock": ("go", rivals(GO, "\ts.count++\n", "\ts.mu.Lock()\n", "}\n"), "order"),
    "a read and a lock": ("go", rivals(GO, "\tn := s.count\n", "\tmu.Lock()\n", "}\n"), "order"),
    "a read and a lock's guard": (
        "rs",
        rivals("fn f() {\n", "    let n = s.n;\n", "    let _g = m.lock();\n", "}\n"),
        "order",
    ),
    "two reads of a stream": (
        "py",
        rivals("def f():\n", "    a = next(i)\n", "    b = next(i)\n", "    g()\n"),
        "order",
    ),
    "two awaits": (
        "ts",
        rivals(
            "async function f() {\n", "  const a = await g();\n", "  const b = await h();\n", "}\n"
        ),
        "order",
    ),
    "a setting and a call": (
        "py",
        rivals("def f():\n", "    env['A'] = '1'\n", "    c = load()\n", "    g()\n"),
        "may read",
    ),
    "two commands": ("sh", rivals("set -e\n", "cd build\n", "rm -r out\n"), "order"),
    "two filters": (
        "rb",
        rivals("class A\n  x\n", "  before_action :a\n", "  before_action :b\n", "end\n"),
        "order",
    ),
    "a list of middleware": (
        "py",
        rivals("MIDDLEWARE = [\n", "    'a.Cache',\n", "    'a.Auth',\n", "]\n"),
        "position",
    ),
    "a chain of middleware": ("js", "app\n  .use(a)«¦\n  .use(b)¦\n  .use(c)»;\n", ""),
    "a chain of steps": (
        "rs",
        "fn f() {\n    a.iter()\n«¦        .take(3)\n¦        .filter(g)\n»        .sum();\n}\n",
        "",
    ),
    "decorated middleware": (
        "py",
        rivals(
            "",
            "@app.before_request\ndef a():\n    pass\n",
            "@app.before_request\ndef b():\n    pass\n",
        ),
        "middleware",
    ),
    "routes that overlap": (
        "py",
        rivals(
            "", "@a.get('/u/{id}')\ndef f():\n    pass\n", "@a.get('/u/me')\ndef g():\n    pass\n"
        ),
        "route",
    ),
    "a negation and a rename": (
        "py",
        "if «u.is_blocked¦not u.is_blocked¦u.is_active»:\n    f()\n",
        "expression",
    ),
    "a negation of a name": ("py", "x = «is_blocked¦not is_blocked¦is_active»\n", "expression"),
    "a negated call": ("js", "if («blocked(u)¦!blocked(u)¦active(u)») f();\n", "expression"),
    "an operator and an operand": ("go", GO + "\tx = «i < n¦i <= n¦i < n+1»\n}\n", "expression"),
    "two bounds": ("py", "r = range(«0¦1¦0», «n¦n¦n + 1»)\n", "expression"),
    "lines of one condition": ("js", "ok =\n  a «>¦>=¦>» 1 &&\n  b < «2¦2¦3»;\n", "expression"),
    "two flags of a command": ("sh", "rm «-i¦-rf¦-i» «a¦a¦b»\n", "expression"),
    "a version field": (
        "go",
        rivals(
            "package a\n\nvar m = []M{\n\t{Version: 1, Up: a},\n",
            "\t{Version: 2, Up: b},\n",
            "\t{Version: 2, Up: c},\n",
            "}\n",
        ),
        "number 2",
    ),
    "an index field": (
        "json",
        '[{"idx": 0, "t": "a"}«¦, {"idx": 1, "t": "b"}¦, {"idx": 1, "t": "c"}»]\n',
        "number 1",
    ),
    "the first number": ("json", '[«¦{"seq": 1, "t": "b"}¦{"seq": 1, "t": "c"}»]\n', "number 1"),
    "numbers in tens": (
        "yaml",
        rivals("- step: a\n  at: 10\n", "- step: b\n  at: 20\n", "- step: c\n  at: 20\n"),
        "number 20",
    ),
    "numbered names": (
        "py",
        rivals('m = [\n    "0001_a",\n', '    "0002_b",\n', '    "0002_c",\n', "]\n"),
        "number 2",
    ),
    "numbered tables": (
        "toml",
        rivals(
            '[[m]]\nrev = 1\nf = "a"\n', '[[m]]\nrev = 2\nf = "b"\n', '[[m]]\nrev = 2\nf = "c"\n'
        ),
        "number 2",
    ),
    "bit flags": (
        "ts",
        rivals("enum F {\n  A = 1 << 0,\n", "  B = 1 << 1,\n", "  C = 1 << 1,\n", "}\n"),
        "number 1",
    ),
    "defined numbers": (
        "c",
        rivals("#define E_A 1\n", "#define E_B 2\n", "#define E_C 2\n"),
        "number 2",
    ),
    "an iota block": ("go", rivals(IOTA, "\tB\n", "\tC\n", ")\n"), "another value"),
    "an iota block that lost one": ("go", IOTA + "«\tB\n¦¦\tB\n\tC\n»)\n", "another value"),
    "a C enum": ("c", rivals("enum e {\n  A,\n", "  B,\n", "  C,\n", "};\n"), "another value"),
    "a TypeScript enum": (
        "ts",
        rivals("enum E {\n  A,\n", "  B,\n", "  C,\n", "}\n"),
        "another value",
    ),
    "a Rust enum of bytes": (
        "rs",
        rivals("#[repr(u8)]\nenum E {\n    A,\n", "    B,\n", "    C,\n", "}\n"),
        "another value",
    ),
    "a renamed parameter": (
        "py",
        "def f(«path¦file¦path»):\n«¦¦    log(path)\n»    return 1\n" + OTHER,
        "path is defined",
    ),
    "a renamed variable": (
        "js",
        "function f() {\n  let «n¦m¦n» = 1;\n«¦¦  log(n);\n»}\nfunction g(n) {}\n",
        "n is defined",
    ),
    "a renamed Go parameter": (
        "go",
        "package a\n\nfunc f(«id¦key¦id» int) {\n«¦¦\tlog(id)\n»}\n\nfunc g(id int) {}\n",
        "id is defined",
    ),
    "a name that is now shadowed": (
        "py",
        "n = 1\n\n\ndef f(«¦n¦»):\n«¦¦    log(n)\n»    g()\n",
        "n is defined",
    ),
    "guards that overlap": (
        "py",
        rivals("if n < 0:\n    f()\n", "elif n > 10:\n    g()\n", "elif n > 100:\n    h()\n"),
        "hide",
    ),
    "guards of an else-if": (
        "js",
        rivals(
            "if (k) {\n  z();\n",
            "} else if (n > 10) {\n  x();\n",
            "} else if (n > 100) {\n  y();\n",
            "}\n",
        ),
        "hide",
    ),
    "guards of a match": (
        "rs",
        rivals(
            "fn f() {\n    match n {\n",
            "        n if n > 10 => a(),\n",
            "        n if n > 100 => b(),\n",
            "        _ => c(),\n    }\n}\n",
        ),
        "hide",
    ),
    "ranges of a match": (
        "rs",
        rivals(
            "fn f() {\n    match n {\n",
            "        1..=9 => a(),\n",
            "        5 => b(),\n",
            "        _ => c(),\n    }\n}\n",
        ),
        "hide",
    ),
    "guards of a Go switch": (
        "go",
        rivals(
            GO + "\tswitch {\n",
            "\tcase n > 10:\n\t\ta()\n",
            "\tcase n > 100:\n\t\tb()\n",
            "\t}\n}\n",
        ),
        "hide",
    ),
    "globs that overlap": (
        "sh",
        rivals("case $1 in\n", "  -*) a ;;\n", "  -v) b ;;\n", "esac\n"),
        "hide",
    ),
    "a case that would fall through": (
        "js",
        rivals(
            "switch (k) {\n",
            "  case 1:\n    a();\n",
            "  case 2:\n    b();\n",
            "  default:\n    c();\n}\n",
        ),
        "fall",
    ),
    "a word that may be meant twice": ("py", 'a = [x«¦, "-v"¦, "-v", "-q"»]\n', "once or twice"),
    "two visibilities": ("java", "class A {\n  «¦public ¦private »void f() {}\n}\n", "modifiers"),
    "one annotation in two forms": (
        "java",
        rivals("class A {\n  @Id\n", "  @Size(1)\n", "  @Size(9)\n", "  int a;\n}\n"),
        "@Size",
    ),
    "code commented out and removed": ("toml", "a = 1\n«b = 2\n¦# b = 2\n¦»", "commented out"),
    "a line added after wrapped code": (
        "py",
        "«a(1)\nb(2)\n¦if x:\n    a(1)\n    b(2)\n¦a(3)\nb(2)\nc()\n»",
        "",
    ),
    "a string that a new indent would change": (
        "py",
        '«a(1)\nb(2)\nc(3)\n¦if x:\n    a(1)\n    b(2)\n    c(3)\n¦a(1)\nb("""\nt""")\nc(3)\n»',
        "",
    ),
}

GUESSED = {
    "flags with their values": (
        "py",
        'a = ["run"«¦, "-e", "A=1"¦, "-e", "B=2"¦, "-e", "A=1", "-e", "B=2"»]\n',
    ),
    "flags on their own lines": (
        "json",
        both('[\n  "run",\n', '  "-e",\n  "A=1",\n', '  "-e",\n  "B=2",\n', '  "img"\n]\n'),
    ),
    "steps that repeat": (
        "yaml",
        both(
            "steps:\n  - run: ci\n",
            "  - run: use 18\n  - run: test\n",
            "  - run: use 20\n  - run: test\n",
        ),
    ),
    "variables from calls": (
        "py",
        both("def f(x):\n", "    a = g(x)\n", "    b = h(x)\n", "    i()\n"),
    ),
    "assertions": (
        "ts",
        both("it('a', () => {\n", "  expect(a).toBe(1);\n", "  expect(b).toBe(2);\n", "});\n"),
    ),
    "options of a command": (
        "py",
        both("p = P()\n", "p.add_argument('--a')\n", "p.add_argument('--b')\n"),
    ),
    "rules of a style sheet": (
        "css",
        both("a { top: 0; }\n", ".b { top: 1px; }\n", ".c { top: 2px; }\n"),
    ),
}

BODY = "def f(x):\n    a = load(x)\n    return a + 1\n"
CERTAIN = {
    "a name that both export": ("py", '__all__ = ["a"«¦, "b", "d"¦, "c", "d"¦, "b", "c", "d"»]\n'),
    "a dependency that both added": (
        "toml",
        'dependencies = ["a"«¦, "b", "d"¦, "c", "d"¦, "b", "c", "d"»]\n',
    ),
    "fields set from parameters": (
        "py",
        both("def f(s, a, b):\n", "    self.a = a\n", "    self.b = b\n", "    g()\n"),
    ),
    "a function and a call": ("py", both("x = 1\n", "def f():\n    pass\n", "g()\n")),
    "arms for different variants": (
        "rs",
        both(
            "fn f() {\n    match n {\n",
            "        K::A(x) => a(),\n",
            "        K::B if y => b(),\n",
            "        _ => c(),\n    }\n}\n",
        ),
    ),
    "variants of a plain enum": ("rs", both("enum E {\n    A,\n", "    B,\n", "    C,\n", "}\n")),
    "constants that keep their values": ("go", both(IOTA, '\tB = "b"\n', '\tC = "c"\n', ")\n")),
    "a title and a body": (
        "js",
        "it(«'a'¦'b'¦'a'¦'b'», () => {\n  «f¦f¦g¦g»();\n  same(1, 2, 3, x, y);\n});\n",
    ),
    "derives": (
        "rs",
        "#[derive(Debug«¦, Clone¦, serde::Serialize¦, Clone, serde::Serialize»)]\nstruct A;\n",
    ),
    "a derive that both added": (
        "rs",
        "#[derive(A«, B¦, B, Eq, Ord¦, Eq¦, Eq, Ord»)]\nstruct A;\n",
    ),
    "pub and async": ("rs", "«¦async ¦pub ¦pub async »fn f() {}\n"),
    "static and final": ("java", "class A {\n  private «¦final ¦static ¦static final »int a;\n}\n"),
    "the first modifiers": ("java", "class A {\n  «¦static ¦public ¦public static »int a;\n}\n"),
    "annotations": (
        "java",
        both("class A {\n  @Id\n", "  @NotNull\n", "  @Size(9)\n", "  int a;\n}\n"),
    ),
    "an annotation and a modifier": (
        "java",
        "class A {\n«¦  @Override\n¦¦  @Override\n»  public «¦¦final ¦final »void f() {}\n}\n",
    ),
    "private and readonly": (
        "ts",
        "class A {\n  «¦readonly ¦private ¦private readonly »a = 1;\n}\n",
    ),
    "export and async": ("js", "«¦export ¦async ¦export async »function f() {}\n"),
    "code put in a block": (
        "py",
        "def f():\n«    a(1)\n    b(2)\n¦    with lock:\n        a(1)\n        b(2)\n"
        "¦    a(1)\n    b(3)\n¦    with lock:\n        a(1)\n        b(3)\n»",
    ),
    "code taken out of a block": (
        "js",
        "«if (x) {\n  a(1);\n  b(2);\n}\n¦a(1);\nb(2);\n¦if (x) {\n  a(1);\n  b(3);\n}\n"
        "¦a(1);\nb(3);\n»",
    ),
    "a function that moved": (
        "py",
        f"«{BODY}\n\n¦¦{BODY.replace('1', '2')}\n\n¦»"
        + "".join(f"def g{n}():\n    pass\n\n\n" for n in range(4))
        + f"«¦{BODY}¦¦{BODY.replace('1', '2')}»",
    ),
    "keys put under another": (
        "yaml",
        "«a: 1\nb: 2\n¦top:\n  a: 1\n  b: 2\n¦a: 1\nb: 3\n¦top:\n  a: 1\n  b: 3\n»",
    ),
    "a use that outgrew its line": (
        "rs",
        "use a::{«m, n¦@, m, n¦m, n, %¦\n    @, m, n,\n    %,\n»};\n".replace(
            "@", "b" * 50
        ).replace("%", "z" * 50),
    ),
}


@pytest.mark.parametrize("name", LEFT)
def test_it_leaves(name):
    assert_left(*LEFT[name])


@pytest.mark.parametrize("name", GUESSED)
def test_it_keeps_both_whole_and_says_that_the_order_is_a_guess(name):
    [guess] = assert_settled(*GUESSED[name]).guesses
    assert "guess" in guess.explanation
    assert guess.preview


@pytest.mark.parametrize("name", CERTAIN)
def test_it_settles_without_a_guess(name):
    assert not assert_settled(*CERTAIN[name]).guesses


def test_a_result_that_lacks_an_added_token_is_refused_whatever_made_it(monkeypatch):
    faulty = [settled(b"import a\n", Strategy.IMPORTS)]
    monkeypatch.setattr(resolve, "settle", lambda *_: faulty)
    result = merge(*versions("«¦import a\n¦import b\n»x = 1\n"), "a.py")
    assert not result.resolved
    assert "would lose b" in result.conflicts[0].explanation


def test_a_token_that_the_other_side_removed_elsewhere_is_not_lost():
    sides = Versions(b"not a\n", b"not a\nnot b\n", b"")
    lost_tokens.require_none(b"not b\n", sides)
    with pytest.raises(UnsettledError, match="lose not"):
        lost_tokens.require_none(b"b\n", sides)
