"""The usual conflicts of each language that `test_code.py` does not cover."""

import subprocess
import sys

import pytest

from support.merge_examples import assert_left, assert_settled, both, rivals

PROJECT = '<Project>\n  <ItemGroup>\n    <PackageReference Include="A" Version="1" />\n'
END = "  </ItemGroup>\n</Project>\n"
POM = "<project>\n  <dependencies>\n"


def package(name, version=1):
    return f'    <PackageReference Include="{name}" Version="{version}" />\n'


def dependency(name, version=1):
    fields = f"      <artifactId>{name}</artifactId>\n      <version>{version}.0</version>\n"
    return f"    <dependency>\n{fields}    </dependency>\n"


SETTLED = {
    "Ruby's requires": ("rb", both("require 'a'\n", "require 'b'\n", "require 'c'\n", "\nrun\n")),
    "Ruby's methods": (
        "rb",
        both(
            "class A\n  def a\n  end\n",
            "\n  def b\n    1\n  end\n",
            "\n  def c\n    2\n  end\n",
            "end\n",
        ),
    ),
    "Ruby's specs": (
        "rb",
        both(
            "describe A do\n  it 'a' do\n  end\n",
            "\n  it 'b' do\n    s = <<~T\n      x\n    T\n  end\n",
            "\n  it 'c' do\n    g\n  end\n",
            "end\n",
        ),
    ),
    "a public method stays public": (
        "rb",
        "class A\n  def a; end\n«¦  private\n  def b; end\n¦  def c; end\n"
        "¦  def c; end\n  private\n  def b; end\n»end\n",
    ),
    "Ruby's keys": ("rb", "H = {a: 1«¦, b: :x¦, c: :y¦, b: :x, c: :y»}\n"),
    "Ruby's cases": (
        "rb",
        both("case k\nwhen :a then 1\n", "when :b then f\n", "when :c then g\n", "else 0\nend\n"),
    ),
    "gems": ("Gemfile", both("gem 'a'\n", "gem 'b', '~> 1.0'\n", "gem 'c'\n")),
    "PHP's uses": ("php", both("<?php\n\nuse A\\A;\n", "use A\\B;\n", "use A\\C;\n")),
    "PHP's members": (
        "php",
        both("<?php\nclass A\n{\n", "    private int $b;\n", "    public function c() {}\n", "}\n"),
    ),
    "PHP's keys": (
        "php",
        both("<?php\nreturn [\n", "    'b' => B::class,\n", "    'c' => C::class,\n", "];\n"),
    ),
    "C's includes": (
        "c",
        both("#include <a.h>\n", "#include <b.h>\n", "#include <c.h>\n", "\nint x;\n"),
    ),
    "C's functions beside a macro": (
        "c",
        both(
            "static void CALLBACK a(void) {}\n",
            "\nint b(void) {\n  return 1;\n}\n",
            "\nint c(void) {\n  return 2;\n}\n",
        ),
    ),
    "C's cases": (
        "c",
        both(
            "void f() {\n  switch (k) {\n",
            "  case A:\n    a();\n    break;\n",
            "  case B:\n    return;\n",
            "  }\n}\n",
        ),
    ),
    "prototypes in a guard": (
        "h",
        both(
            "#ifndef A_H\n#define A_H\nint a(void);\n",
            "int b(void);\n",
            "int c(void);\n",
            "#endif\n",
        ),
    ),
    "C++'s overloads": (
        "hpp",
        both(
            "namespace n {\nclass A {\n public:\n",
            "  void f(int a);\n",
            "  void f(long a) const;\n",
            "};\n}\n",
        ),
    ),
    "C++'s tests": (
        "cc",
        both("TEST(A, a) {}\n", "\nTEST(A, b) {\n  f();\n}\n", "\nTEST(A, c) {\n  g();\n}\n"),
    ),
    "Catch's tests": (
        "cpp",
        both("int x;\n", '\nTEST_CASE("b")\n{\n  f();\n}\n', '\nTEST_CASE("c")\n{\n  g();\n}\n'),
    ),
    "C#'s usings": (
        "cs",
        both("using A;\n", "using B;\n", "using C;\n", "\nnamespace N;\n\nclass A {}\n"),
    ),
    "C#'s members": (
        "cs",
        both(
            "namespace N;\n\nclass A\n{\n",
            "    public int B { get; set; }\n",
            "    void C(int a) {}\n",
            "}\n",
        ),
    ),
    "C#'s modifiers": (
        "cs",
        "class A\n{\n    private «¦readonly ¦static ¦static readonly »int a;\n}\n",
    ),
    "C#'s attributes": (
        "cs",
        both(
            "class A\n{\n    [Theory]\n",
            '    [InlineData("a")]\n',
            '    [InlineData("b")]\n',
            "    void F() {}\n}\n",
        ),
    ),
    "Kotlin's imports": (
        "kt",
        both("package a\n\nimport a.A\n", "import a.B\n", "import a.C\n", "\nclass D\n"),
    ),
    "Kotlin's members": (
        "kt",
        both("class A {\n", "  val b = 1\n", "  fun c(a: Int) = 2\n", "}\n"),
    ),
    "Kotlin's enum": ("kt", "enum class E {\n  A«¦,\n  B¦,\n  C¦,\n  B,\n  C»\n}\n"),
    "Gradle's dependencies": (
        "kts",
        both(
            "dependencies {\n", '  implementation("g:b:1")\n', '  implementation("g:c:1")\n', "}\n"
        ),
    ),
    "Swift's imports": ("swift", both("import A\n", "import B\n", "import C\n", "\nlet x = 1\n")),
    "Swift's members": (
        "swift",
        both(
            "struct A {\n    let a = 1\n",
            "    func f(a: Int) {}\n",
            "    func f(b: Int) {}\n",
            "}\n",
        ),
    ),
    "Swift's cases": (
        "swift",
        both(
            "func f() {\n    switch k {\n",
            "    case .a: g()\n",
            "    case .b(let x): h(x)\n",
            "    default: i()\n    }\n}\n",
        ),
    ),
    "shell functions": (
        "sh",
        both("set -e\n", "\nb() {\n  x\n}\n", "\nc() {\n  y\n}\n", "\nmain\n"),
    ),
    "shell options": (
        "sh",
        both("case $1 in\n", "  -b|--bb) b=1 ;;\n", "  --cc=*) c=1 ;;\n", "  *) usage ;;\nesac\n"),
    ),
    "shell variables": ("bash", both("A=x\n", "B=y\n", "export C=z\n", "run\n")),
    "CSS properties": (
        "css",
        both("a {\n  top: 0;\n", "  color: red;\n", "  --gap: 2px;\n", "}\n"),
    ),
    "NuGet packages": ("csproj", both(PROJECT, package("B"), package("C"), END)),
    "neighbouring versions": (
        "props",
        PROJECT + f"«{package('B') + package('C')}¦{package('B', 2) + package('C')}"
        f"¦{package('B') + package('C', 3)}¦{package('B', 2) + package('C', 3)}»" + END,
    ),
    "Maven's dependencies": (
        "pom.xml",
        both(
            POM + dependency("a"),
            dependency("b"),
            dependency("c"),
            "  </dependencies>\n</project>\n",
        ),
    ),
    "Maven's modules": (
        "pom.xml",
        both(
            "<modules>\n  <module>a</module>\n",
            "  <module>b</module>\n",
            "  <module>c</module>\n",
            "</modules>\n",
        ),
    ),
    "a type that the grammar lacks": (
        "ts",
        both(
            "",
            'import a from "a";\n',
            'import b from "b";\n',
            'const m = await load<typeof import("m")>();\n',
        ),
    ),
}

LEFT = {
    "one Ruby method": ("rb", rivals("", "def f\n  1\nend\n", "def f\n  2\nend\n")),
    "one gem": ("Gemfile", rivals("gem 'a'\n", "gem 'b', '1'\n", "gem 'b', '2'\n")),
    "one PHP class from two places": ("php", rivals("<?php\n", "use A\\X;\n", "use B\\X;\n")),
    "one C macro": ("c", rivals("int x;\n", "#define N 1\n", "#define N 2\n")),
    "C that is broken": ("c", rivals("int x;\n", "int f( {\n", "int y;\n")),
    "a C++ member after a new section": (
        "cpp",
        rivals("class A {\n public:\n", " private:\n  int b;\n", "  int c;\n", "};\n"),
    ),
    "one C# property": (
        "cs",
        rivals("class A\n{\n", "    int B { get; }\n", "    long B { get; }\n", "}\n"),
    ),
    "a C# enum": ("cs", rivals("enum E\n{\n    A,\n", "    B,\n", "    C,\n", "}\n")),
    "one Gradle dependency": (
        "kts",
        rivals("dependencies {\n", '  api("g:b:1")\n', '  api("g:b:2")\n', "}\n"),
    ),
    "Kotlin's ranges": (
        "kt",
        rivals("val x = when (n) {\n", "  in 1..9 -> a\n", "  5 -> b\n", "  else -> c\n}\n"),
    ),
    "a Swift enum of integers": (
        "swift",
        rivals("enum E: Int {\n    case a\n", "    case b\n", "    case c\n", "}\n"),
    ),
    "one shell variable": ("sh", rivals("A=x\n", "B=1\n", "B=2\n")),
    "one CSS property": ("css", rivals("a {\n", "  top: 0;\n", "  top: 1px;\n", "}\n")),
    "a CSS shorthand": ("css", rivals("a {\n", "  margin-top: 0;\n", "  margin: 1px;\n", "}\n")),
    "one NuGet package": ("csproj", rivals(PROJECT, package("B"), package("B", 2), END)),
    "one MSBuild property": (
        "csproj",
        rivals("<PropertyGroup>\n", "  <V>1</V>\n", "  <V>2</V>\n", "</PropertyGroup>\n"),
    ),
    "one Maven dependency": (
        "pom.xml",
        rivals(
            POM + dependency("a"),
            dependency("b"),
            dependency("b", 2),
            "  </dependencies>\n</project>\n",
        ),
    ),
}


@pytest.mark.parametrize("name", SETTLED)
def test_it_settles(name):
    assert_settled(*SETTLED[name])


@pytest.mark.parametrize("name", LEFT)
def test_it_leaves(name):
    assert_left(*LEFT[name])


def test_a_merge_loads_the_grammar_and_the_rules_of_its_own_file_only():
    script = (
        "import sys; from pcc_merge.resolver import merge;"
        "assert merge(b'', b'require \"a\"', b'require \"b\"', 'a.rb').resolved;"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {name for name in loaded if name.startswith("tree_sitter_")} == {
        "tree_sitter_ruby",
        "tree_sitter_ruby._binding",
    }
    assert not [name for name in loaded if ".resolver.text" in name or ".lockfiles" in name]
