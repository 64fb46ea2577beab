"""Ruby."""

import re

import tree_sitter_ruby

from pcc_merge.resolver.language import (
    ARGUMENTS,
    ELEMENTS,
    ENTRIES,
    STATEMENTS,
    Branch,
    Language,
    Listing,
    Names,
    Order,
)
from pcc_merge.resolver.syntax import Node

REQUIRES = (b"require", b"require_relative", b"autoload", b"gem", b"pod")
# Calls that define what their first argument names.
DEFINERS = re.compile(
    rb"it|specify|test|describe|context|task|let!?|scope|has_many|has_one|belongs_to"
    rb"|add_(?:development_|runtime_)?dependency|alias_method|shared_examples"
)
SECTIONS = (b"private", b"protected", b"public", b"module_function")
SCOPES = {"class", "module", "method", "singleton_method"}


def names(node: Node) -> Names:
    match node.type:
        case "singleton_method":
            return (b".".join(node.texts("object") + node.texts("name")),)
        case "class" | "module" | "method" | "alias" | "keyword_parameter":
            return node.texts("name")
        case "pair":
            return tuple(key.strip(b":'\"") for key in node.texts("key"))
        case "assignment" if node.parts[0].type == "constant":
            return node.texts("left")
        case "identifier" if node.text in SECTIONS:
            return (node.text,)
        case "call":
            return _defined_by(node)
    return ()


def _defined_by(call: Node) -> Names:
    method = b"".join(call.texts("method"))
    values = [
        part.text.strip(b":'\"") for group in call.fields("arguments") for part in group.parts
    ]
    if method.startswith(b"attr_"):
        return tuple(value + b"=" * (method == b"attr_writer") for value in values)
    if is_import(call) or DEFINERS.fullmatch(method):
        return tuple(method + b" " + value for value in values[:1])
    return ()


def is_import(node: Node) -> bool:
    if node.type != "call" or node.field("receiver"):
        return False
    return b"".join(node.texts("method")) in REQUIRES


LANGUAGE = Language(
    grammar=tree_sitter_ruby.language,
    lists={
        **dict.fromkeys(
            ("program", "body_statement", "block_body", "then", "else", "do", "begin"), STATEMENTS
        ),
        **dict.fromkeys(("argument_list", "method_parameters"), ARGUMENTS),
        **dict.fromkeys(("string_array", "symbol_array"), Listing(Order.SEQUENCE)),
        "array": ELEMENTS,
        "hash": ENTRIES,
        "case": Listing(Order.FREE, closes_at="else"),
    },
    names=names,
    atoms={"string", "heredoc_body", "regex", "bare_string", "bare_symbol", "delimited_symbol"},
    scopes=SCOPES,
    is_import=is_import,
    jumps={"return", "break", "next"},
    assignments={"assignment": "left", "operator_assignment": "left"},
    branches={"when": Branch.VALUE},
    opens_section=lambda node: node.text in SECTIONS,
    repeatable={"class", "module", "identifier"},
    function_scoped=True,
    joinable={"class", "module"},
)
